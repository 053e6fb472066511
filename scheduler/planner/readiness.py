"""When each of a set of nodes next has room for one part of a job, kept up to date as the plan changes."""

from bisect import bisect_left, bisect_right
from typing import Final

from scheduler.engine.clock import NEVER, Time
from scheduler.engine.masks import span
from scheduler.engine.resources import Layout, Vector, Zone
from scheduler.engine.shapes import NodeSet
from scheduler.planner.timelines import Timelines

_OUTSIDE: Final = -1
_NOW: Final = 0


class Readiness:
    """Sets of nodes are masks. It catches up only when it is asked."""

    def __init__(self, layout: Layout, timelines: Timelines, nodes: NodeSet, part: Vector) -> None:
        self._layout, self._timelines, self._nodes, self._part = layout, timelines, nodes, part
        self._first, self._end = nodes.zones[0].first, nodes.zones[-1].end
        self._when: list[Time] = [_OUTSIDE] * (self._end - self._first)
        for zone in nodes.zones:
            for node in range(zone.first, zone.end):
                self._when[node - self._first] = NEVER
        self._now = 0
        self._times: list[Time] = []  # In order, each with the nodes that have room from then.
        self._masks: list[int] = []
        # Answers of `by`: how many of the times each takes in, and their nodes.
        self._counts: list[int] = [0]
        self._sums: list[int] = [0]
        self._seen = -1
        if timelines.changes is None:
            timelines.changes = []

    def now(self) -> int:
        """The nodes that have room at this moment."""
        timelines, changes = self._timelines, self._timelines.changes
        assert changes is not None
        at, size = self._seen - timelines.forgotten, len(changes)
        if at == size:
            return self._now
        self._seen = timelines.forgotten + size
        if at < 0:
            for zone in self._nodes.zones:
                self._update(zone, zone.first, zone.end)
            return self._now
        while at < size:
            first = changes[at]
            if self._first <= first < self._end and self._when[first - self._first] != _OUTSIDE:
                self._update(self._layout.zone(first), first, changes[at + 1])
            at += 2
        return self._now

    def by(self, time: Time) -> int:
        """The nodes that have room by this time."""
        now, count = self.now(), bisect_right(self._times, time)
        at = bisect_right(self._counts, count) - 1
        nodes = self._sums[at]
        if self._counts[at] < count:
            for index in range(self._counts[at], count):
                nodes |= self._masks[index]
            self._counts.insert(at + 1, count)
            self._sums.insert(at + 1, nodes)
        return now | nodes

    def _update(self, zone: Zone, first: int, end: int) -> None:
        now, when, offset = self._timelines.now, self._when, self._first
        for block in self._timelines.blocks(zone, first, end):
            time = block.first_fit(self._part, self._layout.guards, 1, now, NEVER, NEVER)
            time = _NOW if time == now else time
            node, stop = max(first, block.first), min(end, block.end)
            while node < stop:
                start, old = node, when[node - offset]
                while node < stop and when[node - offset] == old:
                    when[node - offset] = time
                    node += 1
                if old != time:
                    nodes = span(start, node)
                    self._toggle(old, nodes)
                    self._toggle(time, nodes)

    def _toggle(self, time: Time, nodes: int) -> None:
        """Add nodes to those of a time, or take them away."""
        if time == _NOW:
            self._now ^= nodes
        elif time != NEVER:
            times, masks = self._times, self._masks
            at: int = bisect_left(times, time)
            if at == len(times) or times[at] != time:
                times.insert(at, time)
                masks.insert(at, nodes)
            elif rest := masks[at] ^ nodes:
                masks[at] = rest
            else:
                del times[at], masks[at]
            while self._counts[-1] > at:
                self._counts.pop()
                self._sums.pop()
