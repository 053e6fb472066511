"""What outages and triggers do to nodes, to the jobs on them and to the plan."""

from collections import Counter
from collections.abc import Callable, Iterator

from scheduler.engine.actions import Action, Kill, Record, Requeue, SetPower
from scheduler.engine.clock import NEVER, snap
from scheduler.engine.cluster import ClusterState
from scheduler.engine.masks import nodes_of
from scheduler.engine.request import Request
from scheduler.model.settings import Settings
from scheduler.model.site import DOWN, ON
from scheduler.policies.agenda import Agenda
from scheduler.policies.closures import Closures
from scheduler.policies.outages import Outages
from scheduler.policies.triggers import Triggers


class Incidents:
    def __init__(
        self, cluster: ClusterState, settings: Settings, nodes: int, agenda: Agenda, closures: Closures
    ) -> None:
        self._settings = settings
        self._agenda = agenda
        self._closures = closures
        self._outages = Outages(cluster.scenario, nodes)
        self.triggers = Triggers(cluster, nodes) if settings.triggers else None
        self._down: dict[int, float] = {}
        self._requeues: Counter[Request] = Counter()

    @property
    def next_time(self) -> float:
        watched = self.triggers.next_time if self.triggers else NEVER
        return min(self._outages.next_time, watched, *self._down.values())

    def strike(
        self, now: float, left: Callable[[Request], None], unplanned: list[Request]
    ) -> Iterator[Action]:
        """`left` hears of each job taken off its nodes. Those that lose a slot go into `unplanned`."""
        for nodes, until in self._outages.due(now):
            yield from self._close(nodes, now, until, "outage", "its node failed", left, unplanned)
            for node in nodes_of(nodes):
                self._down[node] = max(until, self._down.get(node, until))
                yield SetPower(node, DOWN)
        for node in [node for node, until in self._down.items() if until <= now]:
            del self._down[node]
            yield SetPower(node, ON)
        for node, rule in self.triggers.fired(now) if self.triggers else ():
            yield Record(node, f"{rule.text}: {rule.action}")
            if rule.action != "record":
                why = rule.text if rule.action == "requeue" else None
                until = snap(now + self._settings.trigger_rearm)
                yield from self._close(1 << node, now, until, "drain", why, left, unplanned)

    def _close(
        self,
        nodes: int,
        now: float,
        until: float,
        cause: str,
        eviction: str | None,
        left: Callable[[Request], None],
        unplanned: list[Request],
    ) -> Iterator[Action]:
        self._closures.passing.append((now, until, nodes, cause))
        for job, (slot, *_) in list(self._agenda.slots.items()):
            movable = job.kind == "best-effort"
            # Draining a node breaks no promise and stops no job.
            if not (slot.nodes & nodes and slot.start < until and (eviction or (movable and not slot.begun))):
                continue
            if not slot.begun:
                self._agenda.drop(slot)
                unplanned.append(job)
                continue
            self._requeues[job] += 1
            if job.status == "shutdown" or (movable and self._requeues[job] <= self._settings.max_requeues):
                yield Requeue(job, forced=True)
            else:
                yield Kill(job, f"{eviction}, and it may not be requeued{' again' * movable}")
            left(job)
