"""Node failures, listed or drawn. Nobody knows of one beforehand, and its repair time is known at once."""

from collections.abc import Iterator
from math import log
from random import Random

from scheduler.engine.clock import NEVER, TICK, snap
from scheduler.engine.masks import mask_of
from scheduler.model import rules
from scheduler.model.scenario import Scenario


class Outages:
    """The draws depend on the seed and the site alone, so every policy meets the same failures."""

    def __init__(self, scenario: Scenario, nodes: int) -> None:
        settings = scenario.settings
        self._nodes = nodes
        self._listed = sorted(
            (snap(start), snap(start + length), mask_of(rules.nodes(scenario.inventory, names, "outages")))
            for names, start, length in rules.outages(settings.outages)
        )
        self._random = Random(settings.seed)
        self._count, self._repair = scenario.inventory.nodes, settings.repair_time
        self._gap = (settings.node_mtbf or NEVER) / self._count
        first = min((job.submit_s for job in scenario.workload.jobs), default=0)
        self._drawn = self._after(first) if settings.node_mtbf else NEVER

    def _after(self, time: float) -> float:
        return snap(time + max(TICK, -self._gap * log(1 - self._random.random())))

    @property
    def next_time(self) -> float:
        return min(self._drawn, self._listed[0][0] if self._listed else NEVER)

    def due(self, now: float) -> Iterator[tuple[int, float]]:
        """The nodes that fail by now, and when they are back."""
        while self.next_time <= now:
            if self.next_time == self._drawn:
                nodes = 1 << int(self._random.random() * self._count)
                until, self._drawn = snap(self._drawn + self._repair), self._after(self._drawn)
            else:
                _, until, nodes = self._listed.pop(0)
            if until > now and nodes & self._nodes:
                yield nodes & self._nodes, until
