"""Records the queue's order and the reservations, for playing a run. It steers nothing."""

from bisect import bisect_left
from typing import Final

from scheduler.engine.clock import Time
from scheduler.engine.recorder import Plan, Recorder
from scheduler.engine.request import Request
from scheduler.planner.planner import Planner

_APART: Final = 1024.0  # Of new places, which leaves room between them.
_CLOSEST: Final = 1e-6  # Of two places. Any closer, and all are numbered anew.


class Line:
    """For a queue whose order changes as jobs wait: it records only those that have changed places."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._places: dict[Request, float] = {}
        self.stale = False  # A job has joined, or the order has changed, since the last update.

    def enter(self, job: Request) -> None:
        if self._recorder.watching:
            self._places.pop(job, None)
            self.stale = True

    def insert(self, job: Request, ahead: Request | None, behind: Request | None, now: Time) -> None:
        """As `enter`, for a job whose neighbours are known, which mostly spares an update."""
        if self.stale or not self._recorder.watching:
            self.enter(job)
            return
        if behind is None:
            place = 0.0 if ahead is None else self._places[ahead] + _APART
        elif ahead is None:
            place = self._places[behind] - _APART
        else:
            gap = self._places[behind] - self._places[ahead]
            if gap < _CLOSEST:
                self.enter(job)
                return
            place = self._places[ahead] + gap / 64  # Like jobs come in runs, each behind the last.
        self._places[job] = place
        self._recorder.place(job, now, 0.0, place, 0)

    def reorder(self) -> None:
        self.stale = self._recorder.watching

    def update(self, jobs: list[Request], now: Time) -> None:
        self.stale = False
        if not self._between(jobs, self._kept(jobs), now):
            self._between(jobs, [], now)

    def _kept(self, jobs: list[Request]) -> list[int]:
        """The most jobs, by index, whose places are still in order."""
        places: list[float] = []
        lasts: list[int] = []  # Of the best run of each length.
        before = [-1] * len(jobs)
        for index, job in enumerate(jobs):
            place = self._places.get(job)
            if place is None:
                continue
            if not places or place > places[-1]:
                before[index] = lasts[-1] if lasts else -1
                places.append(place)
                lasts.append(index)
            else:
                at: int = bisect_left(places, place)
                before[index] = lasts[at - 1] if at else -1
                places[at], lasts[at] = place, index
        for at in range(len(lasts) - 1, 0, -1):
            lasts[at - 1] = before[lasts[at]]
        return lasts

    def _between(self, jobs: list[Request], kept: list[int], now: Time) -> bool:
        """Give the others places between these. False if there is no room."""
        last = -1
        kept.append(len(jobs))
        for index in kept:
            if index > last + 1:
                count = index - last
                high = self._places[jobs[index]] if index < len(jobs) else None
                low = (
                    self._places[jobs[last]] if last >= 0 else 0.0 if high is None else high - count * _APART
                )
                step = _APART if high is None else (high - low) / count
                if step < _CLOSEST:
                    return False
                for at in range(last + 1, index):
                    place = self._places[jobs[at]] = low + step * (at - last)
                    self._recorder.place(jobs[at], now, 0.0, place, 0)
            last = index
        return True


class Witness:
    """Notes which reservations have been made, moved or taken back since it last looked."""

    def __init__(self, planner: Planner) -> None:
        self._planner, self._recorder = planner, planner.engine.recorder
        self._known: dict[Request, Plan] = {}

    def look(self) -> None:
        """At the planner's, as an instant ends."""
        planner = self._planner
        for job in planner.changed:
            plan: Plan | None = None
            chain = planner.allocations.get(job)
            if chain and job.status == "waiting" and not chain[0].begun:
                first = chain[0]
                plan = first.start, first.run_end, 0 if first.movable else first.nodes
            if plan is not None:
                if job not in self._known or self._known[job] != plan:
                    self._recorder.plan(job, planner.now, plan)
                self._known[job] = plan
            elif job in self._known:
                del self._known[job]
                if job.status == "waiting":
                    self._recorder.plan(job, planner.now, None)
        planner.changed.clear()
        self._recorder.watched(planner.now)

    def note(self, standing: dict[Request, Plan]) -> None:
        """For reservations that the planner does not hold. It keeps the dictionary."""
        planner, known = self._planner, self._known
        for job, plan in standing.items():
            if job not in known or known.pop(job) != plan:
                self._recorder.plan(job, planner.now, plan)
        for job in known:
            if job.status == "waiting" and job not in planner.allocations:
                self._recorder.plan(job, planner.now, None)
        self._known = standing
