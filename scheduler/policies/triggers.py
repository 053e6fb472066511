"""Watches the GPUs' estimated metrics, and says when a threshold trigger fires."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import exp, log

from scheduler.engine.clock import NEVER, TICK, snap
from scheduler.engine.cluster import ClusterState
from scheduler.engine.masks import mask_of, nodes_of
from scheduler.engine.request import Request
from scheduler.model import rules
from scheduler.model.errors import InputError
from scheduler.model.rules import COMPARISONS, Trigger
from scheduler.model.scenario import Scenario
from scheduler.model.site import Gpu


def _steady(gpu: Gpu, load: float, memory: float, on: bool = True) -> dict[str, float]:
    """Where each metric is, or is heading, at this load."""
    idle, peak = gpu.idle_w or 0, gpu.peak_w or 0
    watts = on * idle + (peak - idle) * load
    temperature = (gpu.base_c or 0) + (gpu.c_per_w or 0) * watts
    return {"util": 100 * load, "usedmem": (gpu.memory_mb or 0) * memory, "power": watts, "temp": temperature}


def check(scenario: Scenario) -> None:
    gpus = [gpu for span in scenario.inventory.spans for gpu in span.node.gpus]
    for rule in rules.triggers(scenario.settings.triggers):
        if not gpus:
            raise InputError("triggers watch GPUs, and the site has none", field="triggers")
        idle = (_steady(gpu, 0, 0)[rule.metric] for gpu in gpus)
        if rule.action != "record" and any(COMPARISONS[rule.comparison](v, rule.threshold) for v in idle):
            raise InputError(
                f"{rule.text} holds for an idle GPU, so its node would never reopen", field="triggers"
            )


@dataclass(slots=True)
class Card:
    gpu: Gpu
    steady: dict[str, float]
    gap: float = 0  # Of the temperature from its steady value, at `Watch.since`.


@dataclass(slots=True)
class Watch:
    cards: list[Card]
    since: float
    jobs: dict[Request, None] = field(default_factory=dict)
    true_since: dict[Trigger, float] = field(default_factory=dict)
    fired: dict[Trigger, float] = field(default_factory=dict)


class Triggers:
    def __init__(self, cluster: ClusterState, nodes: int) -> None:
        scenario = cluster.scenario
        self._cluster = cluster
        self._rules = rules.triggers(scenario.settings.triggers)
        self._rearm = scenario.settings.trigger_rearm
        self._nodes = nodes & mask_of((s.first, s.end) for s in scenario.inventory.spans if s.node.gpus)
        self._watches: dict[int, Watch] = {}
        self._stale = set(nodes_of(self._nodes))
        self._off: set[int] = set()
        self._due: dict[int, float] = {}
        self.next_time = NEVER

    def note(self, job: Request, nodes: int, now: float) -> None:
        """The job has come to these nodes, or left them."""
        for node in nodes_of(nodes & self._nodes):
            self._watch(node, now).jobs[job] = None
            self._stale.add(node)

    def _watch(self, node: int, now: float) -> Watch:
        if node not in self._watches:
            gpus = self._cluster.layout.hardware(node).gpus
            self._watches[node] = Watch([Card(gpu, _steady(gpu, 0, 0)) for gpu in gpus], now)
        return self._watches[node]

    def fired(self, now: float) -> Iterator[tuple[int, Trigger]]:
        for node in [node for node, time in self._due.items() if time <= now]:
            self._refresh(node, now)
            watch = self._watches[node]
            for rule in self._rules:
                if self._firing(watch, rule) <= now:
                    watch.fired[rule] = now
                    yield node, rule
            self._stale.add(node)

    def update(self, now: float) -> None:
        """Take in this instant's starts and ends."""
        off = {node for node in self._cluster.states if self._nodes >> node & 1}
        for node in sorted(self._stale | (off ^ self._off)):
            self._refresh(node, now)
        self._stale, self._off = set(), off
        self.next_time = min(self._due.values(), default=NEVER)

    def _firing(self, watch: Watch, rule: Trigger) -> float:
        since, fired = watch.true_since.get(rule, NEVER), watch.fired.get(rule, -NEVER)
        # A record is made once each time the condition comes about; a node stays closed while it holds.
        if since == NEVER or (rule.action == "record" and fired >= since):
            return NEVER
        return snap(max(since + rule.lasting_s, fired + self._rearm))

    def _refresh(self, node: int, now: float) -> None:
        watch, cluster = self._watch(node, now), self._cluster
        loads, memories, due = [0.0] * len(watch.cards), [0.0] * len(watch.cards), NEVER
        watch.jobs = {job: None for job in watch.jobs if job in cluster.held}
        for job in watch.jobs:
            load, memory, until = cluster.gpu_load(job, now)
            for where, resource, unit, amount in cluster.held[job].units:
                if (where, resource) == (node, "gpu"):
                    loads[unit] += amount * load
                    memories[unit] += amount * memory
                    due = min(due, until)
        for card, load, memory in zip(watch.cards, loads, memories, strict=True):
            temperature = card.steady["temp"] + card.gap * exp((watch.since - now) / (card.gpu.lag_s or 1e-9))
            card.steady = _steady(card.gpu, load, memory, on=node not in cluster.states)
            card.gap = temperature - card.steady["temp"]
        watch.since = now
        for rule in self._rules:
            cards = watch.cards if rule.gpu is None else watch.cards[rule.gpu : rule.gpu + 1]
            values = (card.steady[rule.metric] + card.gap * (rule.metric == "temp") for card in cards)
            if any(COMPARISONS[rule.comparison](value, rule.threshold) for value in values):
                watch.true_since.setdefault(rule, now)
            else:
                watch.true_since.pop(rule, None)
            crossings = [now + _crossing(card, rule.threshold) for card in cards if rule.metric == "temp"]
            due = min(due, self._firing(watch, rule), *crossings)
        self._due[node] = due if due == NEVER else max(snap(due), snap(now + TICK))


def _crossing(card: Card, threshold: float) -> float:
    """How long until the temperature has passed the threshold."""
    share = (threshold - card.steady["temp"]) / card.gap if card.gap else 0
    return -log(share) * (card.gpu.lag_s or 0) + TICK if 0 < share <= 1 else NEVER
