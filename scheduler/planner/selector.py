"""How node selection plugs into the planner."""

from collections.abc import Iterable, Iterator

from scheduler.engine.clock import Time
from scheduler.engine.packing import Offer
from scheduler.engine.request import Request
from scheduler.engine.resources import Zone
from scheduler.planner.timelines import Timelines


class Window:
    """A time for which a job is to be placed."""

    def __init__(self, job: Request, timelines: Timelines, start: Time, end: Time, closed: int) -> None:
        self.job, self.start = job, start
        self.empty = False  # Nothing else is taken to be there.
        self._timelines, self._end, self.closed = timelines, end, closed

    def offers(self, zones: list[Zone] | None = None, downward: bool = False) -> Iterator[Offer]:
        """The job's open nodes that have room for some of it, in the order of the zones."""
        shape = self.job.shape
        zones = shape.nodes.zones if zones is None else zones
        return self._timelines.offers(zones, shape.part, self.start, self._end, self.closed, downward)


class NodeSelector:
    """Puts the nodes in the order in which they are offered to a job. This one takes the lowest first."""

    def __init__(
        self, static: bool = True, downward: bool = False, in_turn: bool = False, names_nodes: bool = True
    ) -> None:
        self.static = static  # The order does not depend on what is free.
        self.downward, self.in_turn = downward, in_turn  # See `Packer.pack`.
        self.names_nodes = names_nodes  # If not, a job that any core serves just takes the lowest free ones.
        self.always_ahead = False  # Whether even such a job has its nodes chosen as it is booked.

    def order(self, window: Window) -> Iterable[Offer]:
        return window.offers(None, self.downward)

    def enter(self, job: Request) -> None:
        """The job has come to the planner."""


class Listed(NodeSelector):
    def __init__(self, nodes: list[int]) -> None:
        super().__init__()
        self._places = {node: place for place, node in enumerate(nodes)}

    def order(self, window: Window) -> Iterable[Offer]:
        places = self._places
        offers = [Offer(o.zone, n, n + 1, o.free) for o in window.offers() for n in range(o.first, o.end)]
        return sorted([offer for offer in offers if offer.first in places], key=lambda o: places[o.first])
