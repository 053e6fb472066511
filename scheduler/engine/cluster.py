"""Who holds what, now."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import tee
from typing import Final, SupportsIndex

import numpy as np

from scheduler.engine.masks import nodes_of, ranges
from scheduler.engine.pace import Pace
from scheduler.engine.packing import Placement, Share, pack, pack_by_group
from scheduler.engine.pulse import Progress, Pulse
from scheduler.engine.ranges import FreeRanges
from scheduler.engine.request import Request
from scheduler.engine.resources import CORES, GPUS, MEMORY, MILLI, Layout, Offer, Shape, Vector, minus, plus
from scheduler.model.errors import PlanError
from scheduler.model.scenario import Scenario
from scheduler.model.site import ON, Node
from scheduler.model.units import memory

_FLAGS: Final = (bool, np.bool_)  # A mask of nodes would pass for the numbers 0 and 1.
Unit = tuple[int, str, int, float]  # Node, resource, unit and amount.


class Holding:
    """What one job has taken."""

    def __init__(self, cores: list[int], placement: Placement, units: list[Unit]) -> None:
        self.cores = cores  # The edges of its ranges, in thousandths of a core.
        self.placement = placement  # Empty if it took pooled cores.
        self.units = units


class ClusterState:
    """A policy reads `nodes`, `running`, `free_cores`, `fits`, `node` and `state`. The rest is ours."""

    def __init__(self, scenario: Scenario, progress: Progress) -> None:
        self.scenario = scenario
        self.pulse = Pulse(len(scenario.workload.jobs), progress)
        self.layout = Layout(scenario)
        self.pace = Pace(scenario)
        self.nodes = range(scenario.inventory.nodes)
        self.held: dict[Request, Holding] = {}
        self.states: dict[int, str] = {}  # Of the nodes that are not on.
        # A holder's GPU and GPU memory shares at a time, and until when they hold. The engine supplies it.
        self.gpu_load: Callable[[Request, float], tuple[float, float, float]]
        self._free = FreeRanges(scenario.inventory.cores * MILLI)
        self._size = self._free.total
        self._rooms: dict[int, Vector] = {}  # Of the nodes that are, or have been, partly held.
        self._gpus: set[tuple[int, int]] = set()  # Held, where only whole ones are asked for.
        self._refusals: dict[Shape, str | None] = {}

    @property
    def running(self) -> list[Request]:
        return [job for job in self.held if job.status == "run"]

    def node(self, node: SupportsIndex) -> Node:
        """The node's description: `cores`, `memory_mb`, `gpus`, `category`, `states`..."""
        return self.layout.hardware(self.known(node)).node

    def state(self, node: SupportsIndex) -> str:
        """Its power state, or `ON->OFF` and the like on the way to one."""
        return self.states.get(self.known(node), ON)

    def free_cores(self, node: SupportsIndex | None = None) -> float:
        """On one node, or on all. A node that is not on has none."""
        free = self._free.total if node is None else self._free.count(*self._cores(self.known(node)))
        return free / MILLI

    def fits(self, job: Request, nodes: Iterable[SupportsIndex] | None = None) -> bool:
        """Could the job start now, on any nodes or on these?"""
        if job.millicores > self._free.total:
            return False
        return (self.layout.pooled and nodes is None) or self._place(job, nodes) is not None

    def refusal(self, job: Request) -> str | None:
        """Why the job can never fit, if so."""
        if job.millicores > self._size:
            return f"needs {job.spec.cores:,g} cores, and the site has {self._size // MILLI:,}"
        if self.layout.pooled:
            return None
        shape = job.shaped(self.layout)
        if shape not in self._refusals:
            empty = list(self.empty(shape.allowed))
            self._refusals[shape] = None if self._pack(shape, empty) else self._lack(shape, empty)
        return self._refusals[shape]

    def empty(self, mask: int) -> Iterator[Offer]:
        """These nodes with nothing on them."""
        for span in ranges(mask):
            yield from self.layout.empty(*span)

    def _lack(self, shape: Shape, empty: list[Offer]) -> str:
        if not empty:
            return "the site has none of the hosts that it names"
        for at, name in enumerate(self.layout.names):
            told = partial(_amount, at, name)
            each = max(need.vector[at] for need in shape.needs)
            if shape.spread == "one-node":
                each = shape.total[at]
            largest = max(offer.free[at] for offer in empty)
            if each > largest:
                return f"needs {told(each)} on one node, and the most is {told(largest)}"
            total = sum(offer.free[at] * (offer.end - offer.first) for offer in empty)
            if shape.total[at] > total:
                return f"needs {told(shape.total[at])}, and its nodes have {told(total)}"
        for need in shape.needs:
            if need.tasks.gpus and not any(
                need.accepts(gpu) for offer in empty for gpu in offer.hardware.gpus
            ):
                models = " or ".join(need.tasks.gpu_models) or "any model"
                return f"no node has the GPU it needs ({models}, {memory(need.tasks.gpu_memory_mb)} or more)"
        return "no way was found to fit its tasks on the nodes, even when all are empty"

    def take(
        self, job: Request, nodes: Iterable[SupportsIndex] | None, placement: Placement | None
    ) -> Holding:
        if placement is None and nodes is None and self.layout.pooled:
            if job.millicores > self._free.total:
                raise PlanError(f"it needs {job.spec.cores:g} cores, and {self.free_cores():g} are free")
            holding = Holding(self._free.take_lowest(job.millicores), (), [])
        else:
            placement = placement or self._place(job, nodes)
            if placement is None:
                raise PlanError("it does not fit in what is free on nodes that are on and open to it")
            holding = Holding([], placement, [])
            for share in placement:
                self._take_share(share, holding)
        self.held[job] = holding
        return holding

    def _take_share(self, share: Share, holding: Holding) -> None:
        whole = share.fills(CORES)
        for node in (share.first,) if whole else range(share.first, share.end):
            low, high = self._cores(node, share.end - node if whole else 1)
            amount = high - low if whole else share.held[CORES]
            room = minus(self._rooms.get(node, share.hardware.capacity), share.held)
            if self._free.count(low, high) < amount or min(room) < 0:
                raise PlanError(f"node {node} is not on, or has too little free")
            holding.cores += self._free.take_between(low, high, amount)
            if not (whole or self.layout.pooled):
                self._rooms[node] = room
        if share.held[GPUS] or self.layout.units:
            for node in range(share.first, share.end):
                holding.units += self._take_units(node, share)

    def _take_units(self, node: int, share: Share) -> list[Unit]:
        units = [
            (node, name, unit, share.held[at] / MILLI)
            for name, places in self.layout.units.items()
            for unit, at in enumerate(places)
            if share.held[at]
        ]
        if "gpu" not in self.layout.units:
            free = [gpu for gpu in range(len(share.hardware.gpus)) if (node, gpu) not in self._gpus]
            for gpu in free[: share.held[GPUS] // MILLI]:
                self._gpus.add((node, gpu))
                units.append((node, "gpu", gpu, 1.0))
        return units

    def release(self, job: Request) -> None:
        holding = self.held.pop(job)
        self._free.give(holding.cores, job.millicores)
        if not self.layout.pooled:
            self._gpus -= {(node, unit) for node, name, unit, _ in holding.units if name == "gpu"}
            for share in holding.placement:
                if not share.fills(CORES):
                    for node in range(share.first, share.end):
                        self._rooms[node] = plus(self._rooms[node], share.held)

    def set_state(self, node: int, state: str) -> None:
        """A node that is not on has its cores taken, so that nothing can be placed there."""
        low, high = self._cores(node)
        if node not in self.states:
            if self._free.count(low, high) < high - low:
                raise PlanError("a job is using it")
            self._free.take_between(low, high, high - low)
        self.states[node] = state
        if state == ON:
            del self.states[node]
            self._free.give([low, high], high - low)

    def _place(self, job: Request, nodes: Iterable[SupportsIndex] | None) -> Placement | None:
        shape = job.shaped(self.layout)
        chosen = nodes_of(shape.allowed) if nodes is None else dict.fromkeys(map(self.known, nodes))
        return self._pack(shape, self._offers(chosen, shape.allowed))

    def _pack(self, shape: Shape, offers: Iterable[Offer]) -> Placement | None:
        once, again = tee(offers)
        return pack(self.layout, shape, once) or pack_by_group(self.layout, shape, again)

    def _offers(self, nodes: Iterable[int], allowed: int) -> Iterator[Offer]:
        for node in nodes:
            if allowed >> node & 1:
                hardware = self.layout.hardware(node)
                room = self._rooms.get(node, hardware.capacity)
                yield Offer(node, node + 1, hardware, (self._free.count(*self._cores(node)), *room[1:]))

    def _cores(self, node: int, count: int = 1) -> tuple[int, int]:
        span = self.layout.inventory.span_of(node)
        each = self.layout.hardware(node).capacity[CORES]
        low = span.first_core * MILLI + (node - span.first) * each
        return low, low + count * each

    def known(self, node: SupportsIndex) -> int:
        if isinstance(node, _FLAGS) or node not in self.nodes:
            raise PlanError(f"there is no node {node!r}: they are numbered from 0 to {self.nodes[-1]}")
        return int(node)


def _amount(at: int, name: str, amount: int) -> str:
    if at == MEMORY:
        return f"{amount / 1e6:,.8g} MB of memory"
    return f"{amount / MILLI:,g} {'GPUs' if at == GPUS else name}"
