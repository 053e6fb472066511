"""The job table: where each job is while off the nodes. It is held back, waiting or over."""

from functools import partial

from scheduler.engine.clock import seconds, ticks
from scheduler.engine.dependencies import Dependencies
from scheduler.engine.events import END, RELEASE, Alarm, Events
from scheduler.engine.progress import Progress
from scheduler.engine.recorder import Recorder
from scheduler.engine.request import Request
from scheduler.model.workload import Workload


class JobTable:
    def __init__(self, workload: Workload, events: Events, recorder: Recorder, progress: Progress) -> None:
        # The causes to record for a job that waits for a parent, and for its time. A policy may have its own.
        self.held_by = "parent", "window"
        self.waiting: dict[Request, None] = {}
        self.dependencies = Dependencies(workload)
        self._events, self._recorder, self._progress = events, recorder, progress
        self._admitted = 0

    def submit(self, job: Request) -> None:
        if self.dependencies.exist:
            self.dependencies.reach(job, "submitted")
        cancel_s = job.spec.cancel_s
        if cancel_s is not None and ticks(cancel_s) > self._events.now:
            self._events.schedule(Alarm(END, partial(self._cancel, job)), ticks(cancel_s))
        if cancel_s is not None and ticks(cancel_s) <= self._events.now:
            self._cancel(job)
        elif job.shape.refusal:
            self.reject(job, job.shape.refusal)
        elif after := job.spec.after:
            self.dependencies.hold(job, after)
            self._recorder.wait(job, self._events.now, self.held_by[0])
        else:
            self._admit(job)
        self.release_children()

    def _cancel(self, job: Request) -> None:
        if job.status != "over" and not job.has_run:
            self.dependencies.drop(job)
            self.reject(job, "it was withdrawn while it waited", "cancelled")
            self._events.instant.cancelled.append(job)

    def release_children(self) -> None:
        while self.dependencies.dirty:
            for job, reason in self.dependencies.settle():
                if reason:
                    self.reject(job, reason, "skipped")
                else:
                    self._admit(job)

    def _admit(self, job: Request) -> None:
        # A job held by its earliest start keeps its place. One that needs a promise gets its answer now.
        job.rank = self._admitted
        self._admitted += 1
        spec = job.spec
        if spec.earliest_s or spec.start_s:
            job.earliest = ticks(max(spec.earliest_s or 0.0, spec.start_s or 0.0))
        if job.earliest > self._events.now:
            self._recorder.wait(job, self._events.now, self.held_by[1])
            if job.kind in ("best-effort", "immediate"):
                self._events.schedule(Alarm(RELEASE, partial(self._enqueue, job)), job.earliest)
                return
        self._enqueue(job)

    def _enqueue(self, job: Request) -> None:
        if job.status == "over":
            return
        self._recorder.ready(job, self._events.now)
        self.wait(job)
        self._events.instant.arrived.append(job)

    def wait(self, job: Request) -> None:
        job.status = "waiting"
        self.waiting[job] = None

    def start(self, job: Request) -> None:
        del self.waiting[job]
        if self.dependencies.exist:
            self.dependencies.reach(job, "started")

    def reject(self, job: Request, reason: str, state: str = "rejected") -> None:
        """Turn away a job that has not run."""
        self.waiting.pop(job, None)
        self._recorder.failures[job.index] = state, reason, seconds(self._events.now)
        self.finish(job)

    def finish(self, job: Request) -> None:
        job.status = "over"
        self._progress.over += 1
        if self.dependencies.exist:
            self.dependencies.reach(
                job, "ended", "failed" if job.index in self._recorder.failures else "done"
            )
