"""Resources as vectors of integers, which add and subtract without drift."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Final

from scheduler.engine.masks import mask_of
from scheduler.model.scenario import Scenario
from scheduler.model.site import Gpu, Node
from scheduler.model.workload import Job, Tasks

Vector = tuple[int, ...]
MILLI: Final = 1000
CORES: Final = 0
GPUS: Final = 1
MEMORY: Final = 2
UNLIMITED: Final = 1 << 100


def plus(one: Vector, other: Vector) -> Vector:
    return tuple([amount + other[at] for at, amount in enumerate(one)])


def minus(one: Vector, other: Vector) -> Vector:
    return tuple([amount - other[at] for at, amount in enumerate(one)])


def milli(amount: float) -> int:
    return round(amount * MILLI)


def _micro(amount: float) -> int:
    # Rounded down, so that three tasks with a third of a node's memory each fit on it.
    return int(amount * 1e6 + 1e-3)


@dataclass(frozen=True, eq=False, slots=True)
class Hardware:
    """One kind of node."""

    node: Node
    capacity: Vector
    gpus: tuple[Gpu, ...]  # One entry a device.


class Offer:
    """The nodes from `first` up to `end`, each with `free` to give."""

    def __init__(self, first: int, end: int, hardware: Hardware, free: Vector) -> None:
        self.first, self.end, self.hardware, self.free = first, end, hardware, free


@dataclass(frozen=True, eq=False, slots=True)
class Need:
    """One group of a job's tasks."""

    group: int
    tasks: Tasks
    vector: Vector
    asked: tuple[tuple[int, int], ...]  # The vector's entries that are not zero, with their places.
    pieces: dict[str, list[int]]  # What must each fit in one unit, by resource.

    def accepts(self, gpu: Gpu) -> bool:
        models = self.tasks.gpu_models
        return (gpu.memory_mb or 0) >= self.tasks.gpu_memory_mb and (
            not models or any(_same_model(model, gpu.model) for model in models)
        )


def _same_model(asked: str, model: str) -> bool:
    """A job asks for `a100`, and the site lists an `NVIDIA A100-SXM4`; but an `A10` is not an `A100`.

    Nor is a MIG slice such as `a100_1g.10gb`.
    """
    wanted, words = (
        "".join(c if c.isalnum() else " " for c in name.casefold()).split() for name in (asked, model)
    )
    slices = [word for word in words if word[-1] == "g" and word[:-1].isdigit() and len(word) == 2]
    return set(slices) <= set(wanted) <= set(words)


@dataclass(frozen=True, eq=False, slots=True)
class Shape:
    """What a job asks of the nodes. Jobs that ask the same share one."""

    needs: tuple[Need, ...]  # Largest first.
    allowed: int
    spread: str
    total: Vector
    least: Vector  # The cores, GPUs and memory without which a node is of no use to it.


class Layout:
    """Gives each resource that the workload asks for, and each separate unit of one, a place in a vector."""

    def __init__(self, scenario: Scenario) -> None:
        self.inventory = inventory = scenario.inventory
        self.settings = scenario.settings
        self.everywhere = (1 << inventory.nodes) - 1
        jobs = scenario.workload.jobs
        nodes = list({id(span.node): span.node for span in inventory.spans}.values())
        # Readers share one tuple among equal jobs, which keeps this short.
        groups = list({id(job.tasks): job.tasks for job in jobs}.values())
        asked = list(chain.from_iterable(groups))
        self.named = sorted({name for tasks in asked for name, amount in tasks.resources.items() if amount})
        self.names = ["cores", "gpu", "memory", *self.named]
        self.units = self._separate_units(nodes, asked)
        kinds = {id(node): self._hardware(node) for node in nodes}
        self._kinds = [kinds[id(span.node)] for span in inventory.spans]
        self._firsts = [*(span.first for span in inventory.spans), inventory.nodes]
        self._partitions = {name for node in nodes for name in node.partitions}
        self._shapes: dict[tuple[object, ...], Shape] = {}
        memory_a_core = min(kind.capacity[MEMORY] // kind.node.cores for kind in kinds.values())
        # Pooled: any free core serves any job, so counting cores is all the bookkeeping there is.
        self.pooled = (
            not (self.named or self.units or self.settings.one_node)
            and all(len(group) == 1 for group in groups)
            and all(t.cores == 1 and not t.gpus and _micro(t.memory_mb) <= memory_a_core for t in asked)
            and not any(job.hosts or job.spread != "any" or job.queue in self._partitions for job in jobs)
        )

    def _separate_units(self, nodes: list[Node], asked: list[Tasks]) -> dict[str, range]:
        widths = {
            name: max(len(node.units.get(name, ())) for node in nodes) for name in ("cores", *self.named)
        }
        # Whole GPUs of one model are only counted: naming them early would bind a plan for no reason.
        if any(t.gpus % 1 for t in asked) or (any(t.gpus for t in asked) and any(n.gpus[1:] for n in nodes)):
            widths["gpu"] = max(node.gpu_count for node in nodes)
        units, first = {}, len(self.names)
        for name, width in widths.items():
            if width:
                units[name] = range(first, first + width)
                first += width
        return units

    def _hardware(self, node: Node) -> Hardware:
        unlimited = node.memory_mb is None or self.settings.ignore_memory
        capacity = [node.cores * MILLI, node.gpu_count * MILLI]
        capacity.append(UNLIMITED if unlimited else _micro(node.memory_mb or 0))
        capacity += [milli(node.resources.get(name, 0)) for name in self.named]
        for name, places in self.units.items():
            sizes = [1.0] * node.gpu_count if name == "gpu" else node.units.get(name, ())
            capacity += [*map(milli, sizes), *[0] * (len(places) - len(sizes))]
        return Hardware(node, tuple(capacity), tuple(gpu for gpu in node.gpus for _ in range(gpu.count)))

    def hardware(self, node: int) -> Hardware:
        return self._kinds[bisect_right(self._firsts, node) - 1]

    def empty(self, first: int, end: int) -> Iterator[Offer]:
        """A range of nodes with nothing on them, split where the hardware changes."""
        at = bisect_right(self._firsts, first)
        while first < end:
            stop = min(end, self._firsts[at])
            yield Offer(first, stop, self._kinds[at - 1], self._kinds[at - 1].capacity)
            first, at = stop, at + 1

    def shape(self, job: Job) -> Shape:
        queue = job.queue if job.queue in self._partitions else ""
        key = (repr(job.tasks), job.hosts, job.spread, queue)
        if key not in self._shapes:
            needs = [self._need(group, tasks) for group, tasks in enumerate(job.tasks)]
            largest = [max(column) for column in zip(*(need.vector for need in needs), strict=True)]
            needs.sort(key=lambda need: -sum(amount / largest[at] for at, amount in need.asked))
            allowed = mask_of(self.inventory.serving(queue)) if queue else self.everywhere
            if job.hosts:
                allowed &= mask_of(chain.from_iterable(map(self.inventory.named, job.hosts)))
            total = [sum(n.vector[at] * n.tasks.count for n in needs) for at in range(len(self.names))]
            spread = "one-node" if self.settings.one_node and job.spread == "any" else job.spread
            least = [min(need.vector[at] for need in needs) for at in (CORES, GPUS, MEMORY)]
            self._shapes[key] = Shape(tuple(needs), allowed, spread, tuple(total), tuple(least))
        return self._shapes[key]

    def _need(self, group: int, tasks: Tasks) -> Need:
        amounts = {**tasks.resources, "cores": tasks.cores, "gpu": tasks.gpus}
        vector = [milli(tasks.cores), milli(tasks.gpus), _micro(tasks.memory_mb)]
        vector += [milli(amounts.get(name, 0)) for name in self.named]
        vector += [0] * sum(map(len, self.units.values()))
        pieces = {
            name: list(map(milli, tasks.units.get(name, (amounts[name],))))
            for name in self.units
            if amounts.get(name)
        }
        if "gpu" in pieces and tasks.gpus > 1:
            pieces["gpu"] = [MILLI] * int(tasks.gpus)
        asked = tuple((at, amount) for at, amount in enumerate(vector) if amount)
        return Need(group, tasks, tuple(vector), asked, pieces)
