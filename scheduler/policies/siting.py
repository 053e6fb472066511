"""Chooses a job's nodes for a given window: by the placement order, under the cap, sparing protected jobs."""

from dataclasses import replace

from scheduler.engine.cluster import ClusterState
from scheduler.engine.masks import nodes_of
from scheduler.engine.packing import Placement, pack, pack_by_group
from scheduler.engine.request import Request
from scheduler.engine.resources import GPUS, MILLI, Shape
from scheduler.model.settings import Settings
from scheduler.policies import placement as orders
from scheduler.policies.dice import Dice
from scheduler.policies.hosts import Hosts
from scheduler.policies.images import Repository
from scheduler.policies.placement import Order, Presence, Question
from scheduler.policies.slots import Slot


class Siting:
    def __init__(
        self, cluster: ClusterState, settings: Settings, nodes: int, repository: Repository | None
    ) -> None:
        self.layout = cluster.layout
        self.hosts = Hosts(self.layout)
        self.slots: dict[Slot, None] = {}
        self.nodes = nodes
        self._one_node = settings.one_node
        self._repository = repository
        self._dice = Dice(settings.seed)
        self._drawn_from = list(nodes_of(nodes)) if settings.placement == "draw" else []
        self.order = orders.by_name(settings, self.layout, self._dice)
        self.thrifty = orders.ranked(self.layout, orders.watts_per_work)
        self._largest = max(span.node.cores for span in self.layout.inventory.spans) * MILLI
        self._awkward: set[Shape] = set()
        self._on_one_node: dict[Shape, Shape] = {}

    def book(self, slot: Slot) -> None:
        self.slots[slot] = None
        self.hosts.book(slot)

    def cancel(self, slot: Slot) -> None:
        del self.slots[slot]
        self.hosts.cancel(slot)

    def shape(self, job: Request) -> Shape:
        shape = job.shape or job.shaped(self.layout)
        if self._one_node and shape.spread == "any":  # Only this cluster asks for it.
            if shape not in self._on_one_node:
                self._on_one_node[shape] = replace(shape, spread="one-node")
            return self._on_one_node[shape]
        return shape

    def open_to(self, job: Request) -> int:
        """The nodes that a job may try now. DCworms's Random plugin draws one, full or not."""
        nodes = self.shape(job).allowed & self.nodes
        # With nothing running, no later event would bring another draw.
        while self._drawn_from and self.shape(job).spread == "one-node":
            drawn = nodes & 1 << self._drawn_from[self._dice.below(len(self._drawn_from))]
            if self.slots or self.alone(job, orders.first, drawn):
                return drawn
        return nodes

    def alone(self, job: Request, order: Order, nodes: int) -> Placement | None:
        """Where the job would go if nothing else were there."""
        return self._pack(job, order, Hosts(self.layout), nodes & self.shape(job).allowed & self.nodes, 0, 1)

    def place(self, job: Request, nodes: int, start: float, end: float, order: Order) -> Placement | None:
        nodes = self.hosts.unfilled(nodes, start, end, of_gpus=self.shape(job).least[GPUS] > 0)
        if nodes.bit_count() * self._largest < job.millicores:
            return None
        return self._pack(job, order, self.hosts, nodes, start, end)

    def _pack(
        self, job: Request, order: Order, hosts: Hosts, nodes: int, start: float, end: float
    ) -> Placement | None:
        shape = self.shape(job)
        presences = self._presences if hosts is self.hosts else list
        question = Question(
            shape, nodes, start, job.limit_s, lambda some: hosts.offers(some, shape, start, end), presences
        )
        in_turn = order is orders.greedy
        found = pack(self.layout, shape, order(question), in_turn=in_turn, downward=order is orders.last)
        if found or len(shape.needs) == 1:
            return found
        # Unlike tasks can fit in one order and not in another. Haizea's gives way only if it never works.
        if hosts is not self.hosts:
            self._awkward.add(shape)
        if in_turn and shape not in self._awkward:
            return None
        offers = list(orders.first(question))
        return pack(self.layout, shape, offers) or pack_by_group(self.layout, shape, offers)

    def _presences(self) -> list[Presence]:
        presences = [(slot.start, slot.end, slot.nodes) for slot in self.slots]
        for transfer in self._repository.transfers if self._repository else ():
            presences += [(transfer.start, transfer.end, nodes) for nodes in transfer.users.values()]
        return presences
