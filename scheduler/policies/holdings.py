"""All that is booked in one cluster: on its nodes, in its totals, under the cap and against users' limits."""

from bisect import bisect_left, insort

from scheduler.engine.cluster import ClusterState
from scheduler.engine.request import Request
from scheduler.engine.resources import Shape
from scheduler.model.settings import Settings
from scheduler.policies.closures import Closures
from scheduler.policies.commons import Commons
from scheduler.policies.profile import Profile
from scheduler.policies.siting import Siting
from scheduler.policies.slots import Slot


class Holdings:
    def __init__(
        self,
        cluster: ClusterState,
        settings: Settings,
        nodes: int,
        commons: Commons,
        closures: Closures | None,
    ) -> None:
        self.cap, self.quotas, self.repository = commons.cap, commons.quotas, commons.repository
        self.closures = closures
        self.siting = Siting(cluster, settings, nodes, commons.repository)
        empty = list(cluster.empty(nodes))
        # One for each resource. They rule out most times before any node is looked at.
        self.totals = [
            Profile(sum(offer.free[at] * (offer.end - offer.first) for offer in empty))
            for at in range(len(cluster.layout.names))
        ]
        self.ends = [] if commons.ends is None else commons.ends
        self.crowded_out: dict[
            Shape | None, str
        ] = {}  # Shapes that do not fit now, and why, until something changes.
        self._asked: dict[Shape, list[tuple[Profile, int]]] = {}
        self.now = 0.0

    def advance(self, now: float) -> None:
        self.now = now
        self.crowded_out.clear()
        for profile in self.totals:
            profile.advance(now)
        if self.cap:
            self.cap.profile.advance(now)
        if self.closures:
            self.closures.advance(now)

    def book(self, slot: Slot) -> None:
        self.count(slot, 1)
        self.siting.book(slot)
        if self.repository and slot.job.spec.image:
            self.repository.book(slot)

    def cancel(self, slot: Slot) -> None:
        self.count(slot, -1)
        self.siting.cancel(slot)
        self.crowded_out.clear()
        if self.repository and slot.job.spec.image:
            self.repository.cancel(slot)

    def count(self, slot: Slot, sign: int) -> None:
        for profile, amount in self.asked(slot.job):
            profile.take(slot.start, slot.end, sign * amount)
        if self.cap and slot.microwatts:
            self.cap.profile.take(slot.start, slot.end, sign * slot.microwatts)
        if self.quotas:
            self.quotas.take(slot, sign, self.now)
        if sign > 0:
            insort(self.ends, slot.end)
        else:
            del self.ends[bisect_left(self.ends, slot.end)]

    def asked(self, job: Request) -> list[tuple[Profile, int]]:
        shape = self.siting.shape(job)
        if shape not in self._asked:
            self._asked[shape] = [pair for pair in zip(self.totals, shape.total, strict=True) if pair[1]]
        return self._asked[shape]

    def counts_last(self, job: Request, start: float, end: float) -> float:
        """Until when, up to `end`, the totals and the user's limits have room for the job."""
        for profile, amount in self.asked(job):
            end = profile.lasts(amount, start, end)
        return self.quotas.lasts(job, start, end, self.now) if self.quotas else end

    def counts_from(self, job: Request, length: float, start: float) -> float:
        """The first time from `start` at which all the totals have room for the job."""
        asked, agreeing, at = self.asked(job), 0, 0
        while agreeing < len(asked):
            profile, amount = asked[at % len(asked)]
            time = profile.earliest(amount, length, start)
            start, agreeing, at = time, agreeing + 1 if time == start else 1, at + 1
        return start

    def open_during(self, job: Request, nodes: int, start: float, end: float) -> int:
        return nodes & ~self.closures.closed(job, start, end) if self.closures else nodes
