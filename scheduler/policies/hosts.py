"""What is free on each node over time. Filled nodes are bits; only shared nodes get a timeline each."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import le

from scheduler.engine.clock import NEVER
from scheduler.engine.masks import ranges
from scheduler.engine.packing import Placement
from scheduler.engine.resources import (
    CORES,
    GPUS,
    MEMORY,
    Hardware,
    Layout,
    Offer,
    Shape,
    Vector,
    minus,
    plus,
)
from scheduler.policies.slots import Slot


class Timeline:
    """One node: `rooms[i]` is free from `times[i]`."""

    def __init__(self, hardware: Hardware) -> None:
        self.hardware = hardware
        self.times = [-NEVER]
        self.rooms = [hardware.capacity]

    def change(self, start: float, end: float, held: Vector, taking: bool) -> None:
        first, last = self._split(start), self._split(end)
        rooms = self.rooms
        for at in range(first, last):
            rooms[at] = minus(rooms[at], held) if taking else plus(rooms[at], held)
        for at in (last, first):
            if rooms[at] == rooms[at - 1]:
                del rooms[at], self.times[at]

    def _split(self, time: float) -> int:
        at = bisect_left(self.times, time)
        if at == len(self.times) or self.times[at] != time:
            self.times.insert(at, time)
            self.rooms.insert(at, self.rooms[at - 1])
        return at

    def lasts(self, held: Vector, start: float, end: float) -> float:
        for at in range(bisect_right(self.times, start) - 1, bisect_left(self.times, end)):
            if not all(map(le, held, self.rooms[at])):
                return max(start, self.times[at])
        return end


class Hosts:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._filling: dict[Slot, None] = {}
        self._timelines: dict[int, Timeline] = {}
        self._shared = 0

    def book(self, slot: Slot) -> None:
        if slot.gpus_filled:
            self._filling[slot] = None
        self._share(slot, taking=True)

    def cancel(self, slot: Slot) -> None:
        self._filling.pop(slot, None)
        self._share(slot, taking=False)

    def _share(self, slot: Slot, taking: bool) -> None:
        if slot.filled == slot.nodes:
            return
        for share in slot.placement or ():
            for node in range(share.first, share.first if share.fills(CORES) else share.end):
                if node not in self._timelines:
                    self._timelines[node] = Timeline(share.hardware)
                    self._shared |= 1 << node
                self._timelines[node].change(slot.start, slot.end, share.held, taking)
                if len(self._timelines[node].times) == 1:
                    del self._timelines[node]
                    self._shared ^= 1 << node

    def unfilled(self, nodes: int, start: float, end: float, of_gpus: bool) -> int:
        """Those of the nodes that no slot fills at any time in the window."""
        filled = 0
        for slot in self._filling:
            if slot.start < end and slot.end > start:
                filled |= slot.gpus_filled if of_gpus else slot.filled
        return nodes & ~filled

    def offers(self, nodes: int, shape: Shape, start: float, end: float) -> Iterator[Offer]:
        """What these unfilled nodes have free throughout the window, in node order."""
        cores, gpus, memory = shape.least
        while nodes:
            lowest = nodes & -nodes
            node = lowest.bit_length() - 1
            line = self._timelines.get(node)
            if line is None:
                first, stop = next(ranges(nodes & ~self._shared))
                yield from self._layout.empty(first, stop)
                nodes = nodes >> stop << stop
                continue
            nodes ^= lowest
            at = bisect_right(line.times, start)
            room = line.rooms[at - 1]
            if room[GPUS] >= gpus and room[CORES] >= cores and room[MEMORY] >= memory:
                if later := line.rooms[at : bisect_left(line.times, end)]:
                    room = tuple(map(min, room, *later))
                yield Offer(node, node + 1, line.hardware, room)

    def lasts(self, placement: Placement, nodes: int, start: float, end: float) -> float:
        """Until when, up to `end`, there is room for this placement from `start`."""
        for slot in self._filling:
            if slot.start < end and slot.end > start and slot.filled & nodes:
                end = max(slot.start, start)
        if nodes & self._shared:
            for share in placement:
                for node in range(share.first, share.end):
                    if line := self._timelines.get(node):
                        end = line.lasts(share.held, start, end)
        return end
