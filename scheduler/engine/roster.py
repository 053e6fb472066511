"""Where each job is off the nodes: held by its parents or its earliest start, in the queue, or over."""

from collections.abc import Iterator
from heapq import heappop, heappush
from operator import attrgetter

from scheduler.engine.clock import NEVER, snap
from scheduler.engine.cluster import ClusterState
from scheduler.engine.dependencies import Dependencies
from scheduler.engine.events import Events
from scheduler.engine.ledger import Ledger
from scheduler.engine.request import Request
from scheduler.model.errors import PlanError


class Queue:
    """The waiting jobs, oldest first. A loop over it is not disturbed by starting them."""

    def __init__(self) -> None:
        self.jobs: set[Request] = set()

    def __iter__(self) -> Iterator[Request]:
        return iter(sorted(self.jobs, key=attrgetter("rank")))

    def __len__(self) -> int:
        return len(self.jobs)

    def __contains__(self, job: object) -> bool:
        return job in self.jobs


class Roster:
    def __init__(self, cluster: ClusterState, ledger: Ledger) -> None:
        self.queue = Queue()
        self._cluster = cluster
        self._ledger = ledger
        self._dependencies = Dependencies(cluster.scenario.workload)
        self._admitted = 0
        self._early: list[tuple[float, int, Request]] = []  # Held until their earliest start.
        self._returned: set[int] = set()  # The jobs that have come back into the queue.

    def next_time(self, now: float) -> float:
        """When a job that is held may next be let go."""
        if self._dependencies.stirred:
            return now
        return self._early[0][0] if self._early else NEVER

    def release(self, events: Events) -> None:
        while self._early and self._early[0][0] <= events.now:
            self._enqueue(heappop(self._early)[2], events)
        self._release_children(events)

    def submit(self, job: Request, events: Events) -> None:
        if self._dependencies.exist:
            self._dependencies.reach(job, "submitted")
        if reason := self._cluster.refusal(job):
            self._drop(job, "rejected", reason, events.now)
        elif job.spec.after:
            self._dependencies.hold(job, job.spec.after)
            self._ledger.wait(job.index, events.now, "parent")
        else:
            self._admit(job, events)
        self._release_children(events)

    def start(self, job: Request) -> None:
        self.queue.jobs.remove(job)
        if self._dependencies.exist:
            self._dependencies.reach(job, "started")

    def reject(self, job: Request, reason: str, now: float) -> None:
        if job.index in self._returned:
            raise PlanError("it has run already")
        self.queue.jobs.remove(job)
        self._drop(job, "rejected", reason, now)

    def leave(self, job: Request, complete: bool = True) -> None:
        """The job is off its nodes."""
        if job.status == "shutdown" or (complete and job.status == "run"):
            self._finish(job)
        else:
            self._returned.add(job.index)
            self._wait(job)

    def _release_children(self, events: Events) -> None:
        while self._dependencies.stirred:
            for job, reason in self._dependencies.settle():
                if reason:
                    self._drop(job, "skipped", reason, events.now)
                else:
                    self._admit(job, events)

    def _admit(self, job: Request, events: Events) -> None:
        # A job held by its earliest start keeps its place. One that needs a promise gets its answer now.
        job.rank = self._admitted
        self._admitted += 1
        if job.spec.earliest_s or job.spec.start_s:
            job.earliest = snap(max(job.spec.earliest_s or 0.0, job.spec.start_s or 0.0))
        if job.earliest > events.now:
            self._ledger.wait(job.index, events.now, "window")
            if job.kind in ("best-effort", "immediate"):
                heappush(self._early, (job.earliest, job.rank, job))
                return
        self._enqueue(job, events)

    def _enqueue(self, job: Request, events: Events) -> None:
        self._ledger.ready[job.index] = events.now
        self._wait(job)
        events.arrived.append(job)

    def _wait(self, job: Request) -> None:
        job.status = "waiting"
        self.queue.jobs.add(job)

    def _drop(self, job: Request, state: str, reason: str, now: float) -> None:
        self._ledger.failures[job.index] = state, reason, now
        self._finish(job)

    def _finish(self, job: Request) -> None:
        job.status = "over"
        self._cluster.pulse.over += 1
        if self._dependencies.exist:
            done = job.index not in self._ledger.failures
            self._dependencies.reach(job, "ended", "done" if done else "failed")
