"""Slurm's reservations, and the times for which its log of events has nodes down or drained."""

from bisect import bisect_right

from scheduler.engine.clock import NEVER, Time, ticks
from scheduler.engine.masks import mask_of
from scheduler.engine.request import Request
from scheduler.model.slurm.closures import Closure, is_welcome
from scheduler.model.slurm.options import options_of
from scheduler.planner.allocation import Query
from scheduler.planner.constraint import Constraint
from scheduler.planner.planner import Planner


class Reserved:
    def __init__(self, closure: Closure) -> None:
        assert closure.reservation is not None
        self.reservation, self.repeats, self.nodes = (
            closure.reservation,
            closure.repeats,
            mask_of(closure.nodes),
        )
        self.starts = [ticks(start) for start, _ in closure.windows]
        self.ends = [ticks(end) for _, end in closure.windows]
        self.flexible = "flex" in closure.reservation.flags
        gaps = [start - end for end, start in zip(self.ends[:8], self.starts[1:9], strict=False)]
        self.gap: Time = max(gaps, default=NEVER)  # The longest time between two of its windows.

    def after(self, time: Time) -> int:
        """The number of the first window that ends later."""
        return bisect_right(self.ends, time)


class Reservations(Constraint):
    """A job that asks for one starts on its nodes and in its time; or, once it is over, as any other."""

    def __init__(self, planner: Planner, closures: list[Closure]) -> None:
        super().__init__("ReqNodeNotAvail")
        self._all = [Reserved(closure) for closure in closures]
        self._everywhere = planner.layout.everywhere
        self._planner = planner
        self._kill_wait = ticks(planner.engine.scenario.settings.kill_wait)  # Slurm plans without it.
        self._magnetic = any("magnetic" in each.reservation.flags for each in self._all)

    def own(self, job: Request, time: Time) -> Reserved | None:
        """The reservation that the job is bound to."""
        names = options_of(job.spec.options).reservations if job.spec.options else ()
        for each in self._all if names and not job.carried else ():
            if each.reservation.name in names and not each.flexible and time < each.ends[-1]:
                return each
        return None

    def _others(self, job: Request) -> list[Reserved]:
        if job.carried:
            return []
        if not (self._magnetic or job.spec.options):
            return self._all
        return [each for each in self._all if not is_welcome(job.spec, each.reservation)]

    def group(self, job: Request) -> object:
        return tuple(self._others(job))

    def closed(self, query: Query, start: Time, end: Time) -> int:
        closed = 0
        if (own := self.own(query.job, start)) is not None:  # It goes before any that overlaps it.
            return self._everywhere & ~(own.nodes if own.starts[own.after(start)] <= start else 0)
        for each in self._others(query.job):
            if start < each.ends[-1] and each.starts[each.after(start)] < max(
                end - self._kill_wait, start + 1
            ):
                closed |= each.nodes
        return closed

    def reopens(self, query: Query, start: Time) -> Time:
        if (own := self.own(query.job, start)) is not None:
            at = own.after(start)
            return own.starts[at] if own.starts[at] > start else own.ends[at]
        nodes, time = query.job.shape.nodes.mask, NEVER
        for each in self._others(query.job):
            if start < each.ends[-1] and each.nodes & nodes:
                time = min(time, each.ends[each.after(start)])
        return time

    def refusal(self, job: Request, nodes: int) -> str:
        if (own := self.own(job, self._planner.now)) is not None:
            return (
                "" if job.shape.fits_on(own.nodes & nodes) else "it does not fit the nodes of its reservation"
            )
        closed = 0
        for each in self._others(job):
            if each.repeats and each.gap < job.limit:
                closed |= each.nodes
        fits = not closed & nodes or job.shape.fits_on(nodes & ~closed)
        return "" if fits else "reservations that repeat leave it no time that is long enough"


class Downtimes(Constraint):
    """The nodes take no new job, and nobody knows for how long. Running jobs go on as the log has them."""

    def __init__(self, planner: Planner, closures: list[Closure]) -> None:
        super().__init__("ReqNodeNotAvail")
        self._planner = planner
        spells = [(ticks(a), ticks(b), mask_of(each.nodes)) for each in closures for a, b in each.windows]
        self._coming = sorted(spells, reverse=True)
        self._current: list[tuple[Time, Time, int]] = []
        self._down = 0
        self._ends: Time = NEVER  # The first of the current spells.

    def _catch_up(self) -> None:
        now, coming = self._planner.now, self._coming
        if self._ends <= now or (coming and coming[-1][0] <= now):
            while coming and coming[-1][0] <= now:
                self._current.append(coming.pop())
            self._current = [spell for spell in self._current if spell[1] > now]
            self._down, self._ends = 0, NEVER
            for _, end, nodes in self._current:
                self._down, self._ends = self._down | nodes, min(self._ends, end)

    def group(self, job: Request) -> object:
        return job.carried

    def closed(self, query: Query, start: Time, end: Time) -> int:
        self._catch_up()
        return 0 if query.job.carried else self._down

    def reopens(self, query: Query, start: Time) -> Time:
        self._catch_up()
        return self._ends if self._ends > start else NEVER
