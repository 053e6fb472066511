"""Puts a job's tasks on nodes. The engine and the policies differ only in what they offer it."""

from collections.abc import Iterable
from itertools import islice, permutations

from scheduler.engine.resources import Hardware, Layout, Need, Offer, Shape, Vector, minus


class Share:
    """What a job has on each of the nodes from `first` up to `end`."""

    def __init__(
        self, first: int, end: int, hardware: Hardware, held: Vector, tasks: list[tuple[int, int]]
    ) -> None:
        self.first, self.end, self.hardware, self.held = first, end, hardware, held
        self.tasks = tasks  # Group and count.

    @property
    def nodes(self) -> int:
        return (1 << self.end) - (1 << self.first)

    def fills(self, resource: int) -> bool:
        return 0 < self.held[resource] == self.hardware.capacity[resource]


Placement = tuple[Share, ...]
MOST_ORDERS = 24  # Every order of four groups. This is bin packing, so the search has to stop somewhere.


def pack(
    layout: Layout, shape: Shape, offers: Iterable[Offer], *, in_turn: bool = False, downward: bool = False
) -> Placement | None:
    """Walk the offers once, giving each node all the tasks it can take, largest first.

    `in_turn` leaves a node at the first task that does not fit, as Haizea does.
    """
    left = [need.tasks.count for need in shape.needs]
    shares = []
    for offer in offers:
        first, end = offer.first, offer.end
        while first < end:
            counts, rest = _fill(layout, shape, left, offer.hardware, offer.free, in_turn)
            if not any(counts) or (shape.spread == "one-node" and counts != left):
                break
            nodes, tasks = end - first, []
            for index, count in enumerate(counts):
                if count:
                    nodes = min(nodes, left[index] // count)
                    tasks.append((shape.needs[index].group, count))
            for index, count in enumerate(counts):
                left[index] -= count * nodes
            start = end - nodes if downward else first
            shares.append(Share(start, start + nodes, offer.hardware, minus(offer.free, rest), tasks))
            if not any(left):
                return tuple(shares)
            first, end = (first, start) if downward else (start + nodes, end)
    return None


def pack_by_group(layout: Layout, shape: Shape, offers: Iterable[Offer]) -> Placement | None:
    """For unlike tasks that one walk leaves over: place a group at a time, in each order of groups."""
    if len(shape.needs) == 1 or shape.spread == "one-node":
        return None
    most = sum(need.tasks.count for need in shape.needs)
    nodes = [
        Offer(n, n + 1, offer.hardware, offer.free)
        for offer in offers
        for n in range(offer.first, offer.end)[:most]
    ]
    for order in islice(permutations(range(len(shape.needs))), MOST_ORDERS):
        rests = [offer.free for offer in nodes]
        tasks: list[list[tuple[int, int]]] = [[] for _ in nodes]
        for index in order:
            left = [0] * len(order)
            left[index] = shape.needs[index].tasks.count
            for at, offer in enumerate(nodes):
                if left[index] and not (tasks[at] and shape.spread == "one-per-node"):
                    counts, rests[at] = _fill(layout, shape, left, offer.hardware, rests[at], in_turn=False)
                    tasks[at] += [(shape.needs[index].group, counts[index])] * bool(counts[index])
                    left[index] -= counts[index]
            if left[index]:
                break
        else:
            return tuple(
                Share(offer.first, offer.end, offer.hardware, minus(offer.free, rest), held)
                for offer, rest, held in zip(nodes, rests, tasks, strict=True)
                if held
            )
    return None


def _fill(
    layout: Layout, shape: Shape, left: list[int], hardware: Hardware, free: Vector, in_turn: bool
) -> tuple[list[int], Vector]:
    """How many tasks of each group one node takes, and what it has left then."""
    rest = list(free)
    counts = [0] * len(left)
    alone = shape.spread == "one-per-node"
    for index, need in enumerate(shape.needs):
        count = min(left[index], 1) if alone else left[index]
        for at, amount in need.asked:
            count = min(count, rest[at] // amount)
        if count and need.tasks.gpus and "gpu" not in need.pieces and not need.accepts(hardware.gpus[0]):
            count = 0
        if need.pieces:
            count = next((n for n in range(count) if not _take_units(layout, need, hardware, rest)), count)
        for at, amount in need.asked:
            rest[at] -= amount * count
        counts[index] = count
        if (alone and count) or (in_turn and count < left[index]):
            break
    return counts, tuple(rest)


def _take_units(layout: Layout, need: Need, hardware: Hardware, rest: list[int]) -> bool:
    """Take one task's pieces out of `rest`, or leave it as it is."""
    trial = rest.copy()
    for name, pieces in need.pieces.items():
        places: Iterable[int] = layout.units[name]
        if name == "gpu":
            usable = [at for at, gpu in zip(places, hardware.gpus, strict=False) if need.accepts(gpu)]
            # The fullest device first, which keeps whole ones for those who need them.
            places = sorted(usable, key=trial.__getitem__)
        elif name not in hardware.node.units:
            continue
        for piece in pieces:
            place = next((at for at in places if trial[at] >= piece), None)
            if place is None:
                return False
            trial[place] -= piece
    rest[:] = trial
    return True
