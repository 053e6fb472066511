"""What is free on each node over time, and where and when that has room for a shape."""

from collections.abc import Iterator

from scheduler.engine.clock import NEVER, Time
from scheduler.engine.masks import ranges, span
from scheduler.engine.packing import Offer, Placement
from scheduler.engine.resources import CORES, GPUS, MEMORY, Layout, Vector, Zone
from scheduler.engine.shapes import Shape
from scheduler.planner.blocks import Block, Strip


class Watch:
    """Keeps count of what a shape's nodes have free at this moment, and of how many parts they could take."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.parts = self.cores = self.gpus = self.memory = 0

    def add(self, parts: int, free: tuple[int, int, int]) -> None:
        self.parts += parts
        self.cores += free[CORES]
        self.gpus += free[GPUS]
        self.memory += free[MEMORY]


class Timelines:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._guards = layout, layout.guards
        self._cores, self._gpus, self._memory = layout.fields[: MEMORY + 1]
        self._strips = [Strip(zone, zone.hardware.capacity) for zone in layout.zones]
        self._watches: list[list[Watch]] = [[] for _ in layout.zones]
        self.now: Time = 0
        self.stamp = 0  # How many releases there have been.
        self.busy = 0  # The nodes on which an allocation has begun.
        # Once anyone wants it: the first and end of each range of nodes that has changed, but for the oldest.
        self.changes: list[int] | None = None
        self.forgotten = 0

    def change(self, placement: Placement, start: Time, end: Time, sign: int, begun: bool, log: bool) -> None:
        """Take (-1) or give back (+1) a placement for a time, and also at this moment if it has `begun`."""
        self.stamp += log
        for share in placement:
            strip, amount = self._strips[share.zone.index], share.held if sign > 0 else -share.held
            first, last = strip.cut(share.first, share.end)
            for at in range(first, last):
                block = strip.blocks[at]
                block.change(self.now, start, end, amount)
                if begun:
                    self._occupy(share.zone, block, amount)
                if log:
                    strip.log(block, self.stamp)
            strip.join(last)
            strip.join(first)
            if (changes := self.changes) is not None:
                if len(changes) > 8 * self._layout.inventory.nodes:
                    self.forgotten += len(changes)
                    changes.clear()
                changes.append(share.first)
                changes.append(share.end)

    def blocks(self, zone: Zone, first: int, end: int) -> list[Block]:
        """Those that hold any of these nodes of a zone."""
        strip = self._strips[zone.index]
        return strip.blocks[strip.locate(first) : strip.locate(end - 1) + 1]

    def _occupy(self, zone: Zone, block: Block, amount: Vector) -> None:
        before, after, nodes = block.idle, block.idle + amount, block.end - block.first
        block.idle = after
        if watches := self._watches[zone.index]:
            old, new = self._free(before, nodes), self._free(after, nodes)
            change = new[CORES] - old[CORES], new[GPUS] - old[GPUS], new[MEMORY] - old[MEMORY]
            for watch in watches:
                watch.add(nodes * watch.shape.parts_in(after) - nodes * watch.shape.parts_in(before), change)
        if before == zone.hardware.capacity or after == zone.hardware.capacity:
            self.busy ^= span(block.first, block.end)

    def _free(self, room: Vector, nodes: int) -> tuple[int, int, int]:
        return nodes * self._cores.read(room), nodes * self._gpus.read(room), nodes * self._memory.read(room)

    def watch(self, shape: Shape) -> Watch:
        watch = Watch(shape)
        for zone in shape.nodes.zones:
            strip = self._strips[zone.index]
            self._watches[zone.index].append(watch)
            for block in strip.blocks:
                nodes = block.end - block.first
                watch.add(nodes * shape.parts_in(block.idle), self._free(block.idle, nodes))
        return watch

    def unwatch(self, watch: Watch) -> None:
        for zone in watch.shape.nodes.zones:
            self._watches[zone.index].remove(watch)

    def _room(self, block: Block, need: Vector, start: Time, end: Time) -> Vector:
        """What a block has free throughout a time; or 0 if that lacks `need`."""
        guards, step = self._guards, block.at(start)
        room = step.room
        while (step.room - need) & guards == guards:
            if (step.room - room + guards) & guards != guards:
                room = self._layout.least(room, step.room)
            if step.end >= end:
                return room
            step = step.next
        return 0

    def offers(
        self, zones: list[Zone], need: Vector, start: Time, end: Time, closed: int, downward: bool
    ) -> Iterator[Offer]:
        """The nodes that have at least `need` throughout a time."""
        for zone in zones[::-1] if downward else zones:
            blocks = self._strips[zone.index].blocks
            at, step = (len(blocks) - 1, -1) if downward else (0, 1)
            while offer := self._next_offer(zone, blocks, at, step, need, start, end):
                at, found = offer
                if not closed:
                    yield found
                else:
                    for first, stop in list(ranges(span(found.first, found.end) & ~closed))[::step]:
                        yield Offer(zone, first, stop, found.free)

    def _next_offer(
        self, zone: Zone, blocks: list[Block], at: int, step: int, need: Vector, start: Time, end: Time
    ) -> tuple[int, Offer] | None:
        # Apart from `offers`, because a compiled generator's loop is slow.
        while 0 <= at < len(blocks):
            block = blocks[at]
            at += step
            head = block.head
            if head.end > start and (head.room - need) & self._guards != self._guards:
                continue
            if room := self._room(block, need, start, end):
                return at, Offer(zone, block.first, block.end, room)
        return None

    def parts(self, shape: Shape, start: Time, end: Time) -> int:
        """How many of a shape's parts have room throughout a time."""
        parts = 0
        for zone in shape.nodes.zones:
            for block in self._strips[zone.index].blocks:
                if room := self._room(block, shape.part, start, end):
                    parts += (block.end - block.first) * shape.parts_in(room)
        return parts

    def lasts(self, placement: Placement, start: Time, end: Time) -> Time:
        """Until when, up to `end`, there is room for this placement from `start`."""
        for share in placement:
            for block in self.blocks(share.zone, share.first, share.end):
                step, time = block.at(start), start
                while time < end and self._layout.holds(share.zone.hardware, step.room, share.held):
                    time, step = step.end, step.next
                end = min(end, time)
        return end

    def earliest(self, shape: Shape, length: Time, start: Time, by: Time) -> Time:
        """The first time from `start` to `by` at which all of a shape's parts have room; or else NEVER."""
        if shape.parts == 1:
            best = NEVER
            for zone in shape.nodes.zones:
                for block in self._strips[zone.index].blocks:
                    time = block.first_fit(shape.part, self._guards, length, start, by, NEVER)
                    if time < best:
                        best, by = time, time - 1
                        if time == start:
                            return time
            return best
        # Some of the nodes may be taken again by the time that enough others are free.
        while (time := self._enough(shape, length, start, by)) != start and time != NEVER:
            start = time
        return time

    def _enough(self, shape: Shape, length: Time, start: Time, by: Time) -> Time:
        """By when the nodes have had room for all the parts, though perhaps not at once."""
        lacking = shape.parts
        gains: dict[Time, int] = {}
        for zone in shape.nodes.zones:
            most = shape.parts_in(zone.hardware.capacity)
            for block in self._strips[zone.index].blocks:
                had, time = 0, start
                while had < most:
                    time = block.first_fit(shape.part * (had + 1), self._guards, length, time, by, NEVER)
                    if time == NEVER:
                        break
                    has = 1 if most == 1 else shape.parts_in(self._room(block, 0, time, time + length))
                    gain, had = (has - had) * (block.end - block.first), has
                    if time > start:
                        gains[time] = gains.get(time, 0) + gain
                    elif (lacking := lacking - gain) <= 0:
                        return start
        for time in sorted(gains):
            if (lacking := lacking - gains[time]) <= 0:
                return time
        return NEVER

    def next_release(self, shape: Shape, after: Time) -> Time:
        """When any of a shape's nodes next gets more of anything."""
        best = NEVER
        for zone in shape.nodes.zones:
            for block in self._strips[zone.index].blocks:
                step = block.at(after)
                while step.end < best:
                    if not self._layout.fits(step.room, step.next.room - self._guards):
                        best = step.end
                    step = step.next
        return best

    def freed(self, shape: Shape, stamp: int, length: Time, by: Time, own: int, held: Time) -> bool:
        """Could a node with a release after `stamp` take a part by then? `own` nodes are ours from `held`."""
        for zone in shape.nodes.zones:
            strip = self._strips[zone.index]
            if stamp < strip.forgotten:
                return True
            at = len(strip.stamps) - 1 if strip.stamp > stamp else -1
            while at >= 0 and (latest := strip.stamps[at]) > stamp:
                block = strip.released[at]
                at -= 1
                if (
                    block.stamp == latest
                    and block.first_fit(shape.part, self._guards, length, self.now, by, held) != NEVER
                    and (
                        held == NEVER
                        or own & span(block.first, block.end)
                        or block.first_fit(shape.part, self._guards, length, self.now, by, NEVER) != NEVER
                    )
                ):
                    return True
        return False
