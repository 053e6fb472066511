"""Nodes that are closed for a while: by a standing reservation, an outage or a trigger."""

import re
from collections.abc import Iterator

from scheduler.engine.clock import NEVER, snap
from scheduler.engine.masks import mask_of
from scheduler.engine.request import Request
from scheduler.model import rules
from scheduler.model.errors import InputError
from scheduler.model.inventory import Inventory
from scheduler.model.scenario import Scenario

DAY = 86_400
WEEK = 7 * DAY
Window = tuple[float, float, int, str]  # Start, end, nodes and cause.


def named_nodes(inventory: Inventory, text: str, field: str) -> int:
    """`all`, names of nodes and groups, or numbers and ranges from 0, joined by commas."""
    spans = []
    for name in text.split(","):
        numbers = re.fullmatch(r"(\d+)(?:-(\d+))?", name)
        if inventory.named(name) or name.lower() == "all":
            spans += inventory.named(name) or [(0, inventory.nodes)]
        elif numbers and int(numbers[1]) <= int(numbers[2] or numbers[1]) < inventory.nodes:
            spans.append((int(numbers[1]), int(numbers[2] or numbers[1]) + 1))
        else:
            known = f"they are numbered 0-{inventory.nodes - 1}, and the first is {inventory.names[0]}"
            raise InputError(f"{field}: the site has no nodes {name!r}; {known}", field=field)
    return mask_of(spans)


class Closures:
    def __init__(self, scenario: Scenario) -> None:
        self.standing = [
            (rule, named_nodes(scenario.inventory, rule.nodes, "standing_reservations"))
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
            if job and any(getattr(job, kind) == name for kind, name in rule.open_to):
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
