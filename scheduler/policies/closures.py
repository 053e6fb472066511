"""Nodes that are closed for a while: by a standing reservation, an outage or a trigger."""

from collections.abc import Iterator

from scheduler.engine.clock import NEVER, snap
from scheduler.engine.masks import mask_of
from scheduler.engine.request import Request
from scheduler.model import rules
from scheduler.model.scenario import Scenario

DAY = 86_400
WEEK = 7 * DAY
Window = tuple[float, float, int, str]  # Start, end, nodes and cause.


class Closures:
    def __init__(self, scenario: Scenario) -> None:
        self.standing = [
            (rule, mask_of(rules.nodes(scenario.inventory, rule.nodes, "standing_reservations")))
            for rule in rules.standing(scenario.settings.standing_reservations)
        ]
        self.passing: list[Window] = []
        epoch = scenario.workload.epoch_s
        # How far into a week second 0 is. Unix time began on a Thursday.
        self._offset = 0 if epoch is None else (epoch + 3 * DAY) % WEEK

    def advance(self, now: float) -> None:
        self.passing = [window for window in self.passing if window[1] > now]

    def windows(self, job: Request | None, start: float, end: float) -> Iterator[Window]:
        """Those that keep the job out during this time; of each standing reservation, only the first."""
        yield from (window for window in self.passing if window[0] < end and window[1] > start)
        today = int((start + self._offset) // DAY)
        for rule, nodes in self.standing:
            if job and any(getattr(job.spec, kind) == name for kind, name in rule.open_to):
                continue
            for day in range(today - 1, today + 8):
                opens = snap(day * DAY + rule.start_s - self._offset)
                if day % 7 in rule.days and (closes := snap(opens + rule.length_s)) > start:
                    if opens < end:
                        yield opens, closes, nodes, "standing"
                    break

    def closed(self, job: Request, start: float, end: float) -> int:
        closed = 0
        for _, _, nodes, _ in self.windows(job, start, end):
            closed |= nodes
        return closed

    def reopening(self, after: float) -> float:
        return min((window[1] for window in self.windows(None, after, NEVER)), default=NEVER)
