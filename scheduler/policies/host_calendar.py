"""The plan's free time, node by node: for mixed resources, named hosts, suspension, images and power."""

from bisect import bisect_left, insort
from dataclasses import dataclass, replace

from scheduler.engine.clock import NEVER, TICK, snap
from scheduler.engine.cluster import ClusterState
from scheduler.engine.masks import mask_of
from scheduler.engine.packing import Placement
from scheduler.engine.request import Request
from scheduler.engine.resources import CORES, GPUS
from scheduler.model import units
from scheduler.model.settings import Settings
from scheduler.policies import placement as orders
from scheduler.policies.calendar import Calendar
from scheduler.policies.cap import Cap
from scheduler.policies.images import Delivery, Repository
from scheduler.policies.profile import Profile
from scheduler.policies.siting import Siting, put
from scheduler.policies.sleep import Sleep, Tiers
from scheduler.policies.slots import Rest, Slot


@dataclass(slots=True)
class Search:
    """What stays the same while start times are tried for one job."""

    job: Request
    left_s: float
    home: Placement | None
    nodes: int
    shortest_s: float | None  # The shortest cut slot that will do; None if it must be unbroken.
    awake: Tiers
    arrival: float  # From when its image, or its saved state, could be on any node.
    delivery: Delivery | None


class HostCalendar(Calendar):
    counts_only = False

    def __init__(
        self,
        cluster: ClusterState,
        settings: Settings,
        nodes: int,
        repository: Repository | None,
        cap: Cap | None,
        sleep: Sleep | None,
    ) -> None:
        empty = list(cluster.empty(nodes))
        cores, gpus = (sum(o.free[at] * (o.end - o.first) for o in empty) for at in (CORES, GPUS))
        super().__init__(cluster, settings, cores)
        self.tries_all = bool(
            repository or sleep or settings.migration == "yes" or settings.placement == "draw"
        )
        self._gpus = Profile(gpus)
        self._siting = Siting(cluster, settings, nodes, repository)
        self._settings = settings
        self._repository, self._cap, self._sleep = repository, cap, sleep
        self._ends = cap.ends if cap else []
        slowest = cluster.pace.ranks if cap and settings.at_cap == "slow" else 0
        self._pstates = range(settings.pstate, max(slowest, settings.pstate + 1))
        # Under a cap, a job that draws too much where the order puts it may still fit on thriftier nodes.
        self._orders = [self._siting.order, self._siting.thrifty] if cap else [self._siting.order]
        self._refusals: dict[object, str | None] = {}

    def advance(self, now: float) -> None:
        super().advance(now)
        self._gpus.advance(now)
        if self._cap:
            self._cap.profile.advance(now)

    def refusal(self, job: Request) -> str | None:
        key = self._siting.shape(job), self._cap and job.peak_load(self._settings.gpu_load)
        if key not in self._refusals:
            order = orders.first if self._settings.placement == "random" else self._orders[0]
            self._refusals[key] = None
            if not self._siting.alone(job, order):
                self._refusals[key] = "its tasks do not fit on its cluster's nodes, even when all are empty"
            elif cap := self._cap:
                tried = self._orders[1:] if self._settings.placement in ("random", "draw") else self._orders
                found = filter(None, (self._siting.alone(job, order) for order in tried))
                least = min(cap.microwatts(job, where, rank) for where in found for rank in self._pstates)
                if least > cap.profile.size:
                    adds, room = units.power(least / 1e6), units.power(cap.profile.size / 1e6)
                    self._refusals[key] = f"would add {adds}, and the power cap leaves {room} above idle"
        return self._refusals[key]

    def book(self, slot: Slot) -> None:
        self._count(slot, 1)
        self._siting.book(slot)
        if self._repository and slot.job.image:
            self._repository.book(slot)

    def cancel(self, slot: Slot) -> None:
        self._count(slot, -1)
        self._siting.cancel(slot)
        if self._repository and slot.job.image:
            self._repository.cancel(slot)

    def protect(self, slot: Slot) -> None:
        self.protected.append(slot)
        self._count(slot, 1)

    def unprotect(self) -> None:
        while self.protected:
            self._count(self.protected.pop(), -1)

    def _count(self, slot: Slot, sign: int) -> None:
        """Keep the totals, which rule out most times before any node is looked at."""
        self.cores.take(slot.start, slot.end, sign * slot.job.millicores)
        if gpus := self._siting.shape(slot.job).total[GPUS]:
            self._gpus.take(slot.start, slot.end, sign * gpus)
        if self._cap and slot.microwatts:
            self._cap.profile.take(slot.start, slot.end, sign * slot.microwatts)
        ends = self._ends
        if sign > 0:
            insort(ends, slot.end)
        else:
            del ends[bisect_left(ends, slot.end)]

    def soonest(
        self,
        job: Request,
        after: float = 0,
        *,
        rest: Rest | None = None,
        cut: bool = False,
        again: bool = False,
    ) -> Slot | None:
        if after <= self.now and not self.tries_all and self._siting.shape(job).total[GPUS] > self._gpus.free:
            return None
        search = self._search(job, rest, cut, again)
        tiers = dict.fromkeys(search.awake)
        if search.arrival < NEVER:
            # Its own hosts may come free before a move could be made.
            sooner = self._ends[: bisect_left(self._ends, search.arrival)] if search.home else []
            for time in (*sooner, search.arrival):
                if time >= self.now:
                    tiers[time, _ready(search.awake, time)] = None
        for time, nodes in sorted(tiers):
            start = max(time, after)
            if slot := self._at(search, start, nodes):
                return slot
        return None

    def later(
        self,
        job: Request,
        after: float = 0,
        *,
        rest: Rest | None = None,
        cut: bool = False,
        again: bool = False,
    ) -> Slot | None:
        search = self._search(job, rest, cut, again)
        shortest = min(search.shortest_s or NEVER, self.run_time(job, search.left_s, self._pstate))
        if search.shortest_s == 0:
            shortest = TICK
        gpus = self._siting.shape(job).total[GPUS]
        ends = self._ends
        start = max(after, search.arrival if search.delivery else self.now)
        while (at := bisect_left(ends, start + TICK / 2)) < len(ends):
            start = ends[at]
            # A total can only rise where a slot ends, so skipping to there passes over no chance.
            while (then := self._counted(job, gpus, shortest, start)) > start:
                start = then
            if slot := self._at(search, start, _ready(search.awake, start)):
                return slot
        return None

    def _counted(self, job: Request, gpus: int, length: float, start: float) -> float:
        start = self.cores.earliest(job.millicores, length, start)
        return self._gpus.earliest(gpus, length, start) if gpus else start

    def exactly(self, job: Request, start: float) -> Slot | None:
        search = self._search(job, None, cut=False, again=False)
        late, search.delivery, search.arrival = search.delivery, None, self.now
        slot = self._at(search, start, _ready(search.awake, start))
        if slot and late and self._repository and not self._repository.attach_late(slot, self.now):
            return None
        return slot

    def may_advance(self, slot: Slot) -> bool:
        return self._settings.suspension != "none" or len(self._pstates) > 1 or super().may_advance(slot)

    def _search(self, job: Request, rest: Rest | None, cut: bool, again: bool) -> Search:
        left_s, home = rest or (job.left_s, job.home)
        shortest, arrival, delivery = None, self.now, None
        if cut and self.overheads.suspendable(job):
            shortest = self.overheads.threshold(job, resuming=bool(home) and not again)
        if home:
            moves = self._settings.migration != "no"
            arrival = snap(self.now + self.overheads.migration_estimate(job)) if moves else NEVER
        elif self._repository and job.image:
            delivery = self._repository.soonest(job, self.now)
            arrival = delivery.end
        awake = self._sleep.tiers(self.now) if self._sleep else [(self.now, self._siting.layout.everywhere)]
        return Search(job, left_s, home, self._siting.open_to(job), shortest, awake, arrival, delivery)

    def _at(self, search: Search, start: float, awake: int) -> Slot | None:
        job, home = search.job, search.home
        nodes = search.nodes & awake
        if start < search.arrival:
            nodes &= search.delivery.cached if search.delivery else 0
        for pstate in self._pstates:
            run_s = self.run_time(job, search.left_s, pstate)
            resume_s = (
                max(self.overheads.resume_estimate(job), self.overheads.resume(job, home)) if home else 0
            )
            end = snap(start + resume_s + run_s + self.overheads.shutdown(job))
            needed = end if search.shortest_s is None else start + TICK
            if self.cores.lasts(job.millicores, start, needed) < needed:
                continue
            blank = Slot(job, start, start, end, end, search.left_s, pstate, home=home)
            slot = None
            # Where moving is free, the old hosts get no preference.
            if (
                home
                and self._settings.migration != "yes-notransfer"
                and not mask_of(s[:2] for s in home) & ~awake
            ):
                slot = self._lay_out(search, put(replace(blank), home), run_s)
            if nodes and (slot is None or slot.ending != "limit"):
                moved = self._anywhere(search, blank, nodes, run_s)
                if moved and (slot is None or moved.end > slot.end or moved.ending == "limit"):
                    slot = moved
            if slot:
                return slot
        return None

    def _anywhere(self, search: Search, blank: Slot, nodes: int, run_s: float) -> Slot | None:
        # A slot that may be cut needs room only as it starts. Haizea's order alone weighs what follows.
        windows = [blank.end] if search.shortest_s is None else [blank.end, blank.start + TICK]
        for order in self._orders:
            for end in windows[-1:] if order is orders.greedy else windows:
                placement = self._siting.place(search.job, nodes, blank.start, end, order)
                if placement and (slot := self._lay_out(search, put(replace(blank), placement), run_s)):
                    if search.delivery and self._repository:
                        self._repository.attach(slot, search.delivery)
                    return slot
        return None

    def _lay_out(self, search: Search, slot: Slot, run_s: float) -> Slot | None:
        """Fit resume, run and ending into the time for which a placement has room."""
        job, placement, asked = slot.job, slot.placement or (), slot.end
        end = self._siting.hosts.lasts(placement, slot.nodes, slot.start, asked)
        if self._cap:
            slot.microwatts = self._cap.microwatts(job, placement, slot.pstate)
            end = self._cap.profile.lasts(slot.microwatts, slot.start, end)
        shutdown_s = self.overheads.shutdown(job)
        if end < asked and (
            search.shortest_s is None
            or snap(end - slot.start) < search.shortest_s
            or asked - end < shutdown_s
        ):
            return None
        if slot.home:
            slot.run_start = snap(slot.start + self.overheads.resume(job, placement))
            slot.move_s = self.overheads.migration(job, slot.home, placement)
        slot.run_end = snap(slot.run_start + run_s)
        slot.end = snap(slot.run_end + shutdown_s)
        if slot.end > end:
            slot.run_end, slot.end = snap(end - self.overheads.suspend(job, placement)), end
            slot.ending = "suspend"
            if search.shortest_s is None or slot.run_end <= slot.run_start:
                return None
        return slot if not self.protected or self._spares(slot, search.awake) else None

    def _spares(self, slot: Slot, awake: Tiers) -> bool:
        """Can every protected job still start on time, on whichever nodes?"""
        if not any(
            p.nodes & slot.nodes and p.start < slot.end and p.end > slot.start for p in self.protected
        ):
            return True
        hosts, trial = self._siting.hosts, [slot]
        hosts.book(slot)
        for kept in self.protected:
            placement = kept.placement
            if hosts.lasts(placement or (), kept.nodes, kept.start, kept.end) < kept.end:
                nodes = self._siting.open_to(kept.job) & _ready(awake, kept.start) if not kept.home else 0
                placement = self._siting.place(kept.job, nodes, kept.start, kept.end, self._orders[0])
            if not placement or (
                self._cap and self._cap.microwatts(kept.job, placement, kept.pstate) > kept.microwatts
            ):
                break
            trial.append(put(replace(kept), placement))
            hosts.book(trial[-1])
        for booked in trial:
            hosts.cancel(booked)
        if len(trial) <= len(self.protected):
            return False
        self.protected[:] = trial[1:]
        return True


def _ready(tiers: Tiers, time: float) -> int:
    return next(nodes for ready, nodes in reversed(tiers) if ready <= time)
