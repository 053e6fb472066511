"""The plan's free time, node by node: for mixed resources, named hosts, suspension, images and power."""

from bisect import bisect_left, bisect_right

from scheduler.engine.clock import NEVER, TICK, snap
from scheduler.engine.cluster import ClusterState
from scheduler.engine.request import Request
from scheduler.engine.resources import CORES
from scheduler.model.settings import Settings
from scheduler.policies.calendar import Calendar
from scheduler.policies.closures import WEEK
from scheduler.policies.fitting import Fitter, Search
from scheduler.policies.holdings import Holdings
from scheduler.policies.obstacles import Obstacles
from scheduler.policies.sleep import Sleep, ready_by
from scheduler.policies.slots import Ask, Slot


class HostCalendar(Calendar):
    def __init__(
        self, cluster: ClusterState, settings: Settings, holdings: Holdings, sleep: Sleep | None
    ) -> None:
        super().__init__(cluster, settings, holdings.totals[CORES])
        self.counts_only = False
        self.limits_users = holdings.quotas is not None
        self.tries_all = bool(
            holdings.repository or sleep or settings.migration == "yes" or settings.placement == "draw"
        )
        if not (self.tries_all or self.limits_users):
            self.crowded_out = holdings.crowded_out
        self._holdings, self._settings, self._sleep = holdings, settings, sleep
        self._fitter = Fitter(self, holdings, settings, cluster.pace.ranks)
        self._obstacles = Obstacles(self, holdings, self._fitter, sleep, settings)

    def advance(self, now: float) -> None:
        self.now = now
        self._holdings.advance(now)

    def refusal(self, job: Request) -> str | None:
        return self._obstacles.for_ever(job)

    def obstacle(self, job: Request, own: Slot | None) -> tuple[str, float]:
        return self._obstacles.for_now(job, own)

    def book(self, slot: Slot) -> None:
        self._holdings.book(slot)

    def cancel(self, slot: Slot) -> None:
        self._holdings.cancel(slot)

    def protect(self, slot: Slot) -> None:
        self.protected.append(slot)
        self._holdings.count(slot, 1)

    def unprotect(self) -> None:
        while self.protected:
            self._holdings.count(self.protected.pop(), -1)

    def soonest(self, job: Request, ask: Ask) -> Slot | None:
        holdings = self._holdings
        if ask.after <= self.now and not self.tries_all:
            for profile, amount in holdings.asked(job):
                if amount > profile.free:
                    return None
        search = self._search(job, ask)
        tiers = dict.fromkeys(search.awake)
        arrivals = [search.arrival] if self.now < search.arrival < NEVER else []
        # Nodes that are on, or its own hosts, may come free before others could wake or a move be made.
        ends, lead = holdings.ends, max([search.awake[-1][0], *(arrivals if search.home else ())])
        for time in (*ends[bisect_right(ends, self.now) : bisect_left(ends, lead)], *arrivals):
            tiers[time, ready_by(search.awake, time)] = None
        for time, nodes in sorted(tiers):
            if slot := self._fitter.at(search, max(time, ask.after), nodes):
                return slot
        return None

    def later(self, job: Request, ask: Ask) -> Slot | None:
        search, holdings = self._search(job, ask), self._holdings
        shortest = self.run_time(job, search.left_s, self._settings.pstate)
        if search.shortest_s is not None:
            shortest = min(shortest, search.shortest_s or TICK)
        ends, closures = holdings.ends, holdings.closures
        start = max(ask.after, search.arrival if search.delivery else self.now)
        passing = [window[1] for window in closures.passing] if closures else []
        last = max([start, search.awake[-1][0], *ends[-1:], *passing]) + WEEK
        while True:
            at = bisect_right(ends, start)
            start = min(
                ends[at] if at < len(ends) else NEVER, closures.reopening(start) if closures else NEVER
            )
            if start > last:
                return None
            # A total can only rise where a slot ends, so skipping to there passes over no chance.
            start = holdings.counts_from(job, shortest, start)
            if slot := self._fitter.at(search, start, ready_by(search.awake, start)):
                return slot

    def exactly(self, job: Request, start: float) -> Slot | None:
        search, repository = self._search(job, Ask()), self._holdings.repository
        late, search.delivery, search.arrival = search.delivery, None, self.now
        slot = self._fitter.at(search, start, ready_by(search.awake, start))
        return None if slot and late and repository and not repository.attach_late(slot, self.now) else slot

    def may_advance(self, slot: Slot) -> bool:
        return (
            self._settings.suspension != "none" or len(self._fitter.pstates) > 1 or super().may_advance(slot)
        )

    def _search(self, job: Request, ask: Ask) -> Search:
        left_s, home = ask.rest or (job.left_s, job.home)
        siting, repository = self._holdings.siting, self._holdings.repository
        shortest, arrival, delivery = None, self.now, None
        if ask.cut and self.overheads.suspendable(job):
            shortest = self.overheads.threshold(job, resuming=bool(home) and not ask.again)
        if home:
            moves = self._settings.migration != "no"
            arrival = snap(self.now + self.overheads.migration_estimate(job)) if moves else NEVER
        elif repository and job.spec.image:
            delivery = repository.soonest(job, self.now)
            arrival = delivery.end
        awake = self._sleep.tiers(self.now) if self._sleep else [(self.now, siting.nodes)]
        return Search(job, left_s, home, siting.open_to(job), shortest, awake, arrival, delivery)
