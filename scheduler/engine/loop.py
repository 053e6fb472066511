"""The event loop: at each instant ends happen, then arrivals, then the policy is called once."""

from collections.abc import Callable, Collection, Iterator
from heapq import heappop, heappush
from itertools import count
from math import nan
from time import monotonic

from scheduler.engine import policy as plan
from scheduler.engine.clock import NEVER, snap
from scheduler.engine.cluster import ClusterState
from scheduler.engine.dependencies import Dependencies
from scheduler.engine.execution import Execution, Run
from scheduler.engine.ledger import Ledger
from scheduler.engine.masks import mask_of, ranges
from scheduler.engine.policy import Action, Events, Policy
from scheduler.engine.request import Request
from scheduler.engine.switching import Switching
from scheduler.model.causes import CAUSES
from scheduler.model.errors import PlanError
from scheduler.model.limits import MAX_SECONDS
from scheduler.model.schedule import Schedule

Progress = Callable[[int, int], None]


class Queue(Collection[Request]):
    """The waiting jobs, oldest first. A loop over it is not disturbed by starting them."""

    def __init__(self) -> None:
        self.jobs: set[Request] = set()

    def __iter__(self) -> Iterator[Request]:
        return iter(sorted(self.jobs, key=lambda job: job.rank))

    def __len__(self) -> int:
        return len(self.jobs)

    def __contains__(self, job: object) -> bool:
        return job in self.jobs


class Engine:
    def __init__(self, cluster: ClusterState, policy: Policy) -> None:
        self._cluster = cluster
        self._policy = policy
        self._jobs = cluster.scenario.workload.jobs
        self._pstate = cluster.scenario.settings.pstate
        self._ledger = Ledger(len(self._jobs))
        self._execution = Execution(cluster, self._ledger)
        self._switching = Switching(cluster, self._ledger)
        self._dependencies = Dependencies(cluster.scenario.workload)
        self._queue = Queue()
        self._ranks = count()
        self._early: list[tuple[float, int, Request]] = []  # Held until their earliest start.
        self._timers: list[float] = []
        self._promises: list[tuple[float, int, Request]] = []
        self._started: set[int] = set()  # Of the jobs that have come back into the queue.
        self._over = 0

    def run(self, progress: Progress | None = None) -> Schedule:
        jobs, execution, cluster = self._jobs, self._execution, self._cluster
        times = [snap(job.submit_s) for job in jobs]
        order = sorted(range(len(jobs)), key=times.__getitem__)
        times = [*sorted(times), NEVER]
        arrived, now, reported = 0, 0.0, monotonic()
        dependencies, switches = self._dependencies, self._switching.due
        timers, early = self._timers, self._early
        while self._over < len(jobs):
            ending = execution.next_time()
            if not (dependencies.exist and dependencies.stirred):
                now = ending if ending < times[arrived] else times[arrived]
                if timers or early or switches:
                    now = min([now, *timers[:1], *(due[0][0] for due in (early, switches) if due)])
            if now == NEVER:
                raise PlanError(
                    f"job {next(iter(self._queue)).id} waits for ever: the policy never starts it"
                )
            events = Events(now)
            while ending <= now:
                if job := execution.step(now):
                    self._left(job)
                    (events.ended if job.status == "over" else events.suspended).append(job)
                ending = execution.next_time()
            while switches and switches[0][0] <= now:
                events.powered.append(self._switching.step())
            while timers and timers[0] <= now:
                events.timer = bool(heappop(timers))
            while early and early[0][0] <= now:
                self._enqueue(heappop(early)[2], events)
            if dependencies.exist:
                self._release_children(events)
            while times[arrived] <= now:
                self._submit(Request(order[arrived], jobs[order[arrived]], cluster.layout), events)
                arrived += 1
            for action in self._policy.decide(events, self._queue, cluster) or ():
                self._carry_out(action, now)
            if self._promises:
                self._check_promises(now)
            if progress and monotonic() > reported + 0.2:
                reported = monotonic()
                progress(self._over, len(jobs))
        return self._ledger.schedule(cluster.scenario.inventory)

    def _left(self, job: Request, complete: bool = True) -> None:
        if job.status == "shutdown" or (complete and job.status == "run"):
            self._finish(job)
        else:
            self._started.add(job.index)
            self._wait(job)

    def _submit(self, job: Request, events: Events) -> None:
        if self._dependencies.exist:
            self._dependencies.reach(job, "submitted")
        if reason := self._cluster.refusal(job):
            self._drop(job, "rejected", reason, events.now)
        elif job._job.after:
            self._dependencies.hold(job)
            self._ledger.wait(job.index, events.now, "parent")
        else:
            self._admit(job, events)
        if self._dependencies.exist:
            self._release_children(events)

    def _release_children(self, events: Events) -> None:
        while self._dependencies.stirred:
            for job, reason in self._dependencies.settle():
                if reason:
                    self._drop(job, "skipped", reason, events.now)
                else:
                    self._admit(job, events)

    def _admit(self, job: Request, events: Events) -> None:
        # A job held by its earliest start keeps its place. One that needs a promise gets its answer now.
        job.rank = next(self._ranks)
        if job._job.earliest_s or job._job.start_s:
            job.earliest = snap(max(job._job.earliest_s or 0, job._job.start_s or 0))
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
        self._queue.jobs.add(job)

    def _drop(self, job: Request, state: str, reason: str, now: float) -> None:
        self._ledger.states[job.index] = state
        self._ledger.reasons[job.index] = reason
        self._ledger.dropped[job.index] = now
        self._finish(job)

    def _finish(self, job: Request) -> None:
        job.status = "over"
        self._over += 1
        if self._dependencies.exist:
            self._dependencies.reach(
                job, "ended", "done" if self._ledger.states[job.index] == "done" else "failed"
            )

    def _carry_out(self, action: Action, now: float) -> None:
        try:
            if type(action) is plan.Start:
                self._start(action, now)
            elif type(action) is plan.Wait:
                self._explain(action, now)
            else:
                self._other(action, now)
        except PlanError as error:
            job, node = getattr(action, "job", None), getattr(action, "node", None)
            subject = f" for job {job.id}" if job else "" if node is None else f" for node {node}"
            what = f"{type(action).__name__}{subject}"
            raise PlanError(f"at {now:.15g} s the policy's {what} is impossible: {error.cause}") from None

    def _start(self, action: plan.Start, now: float) -> None:
        job = action.job
        if job.status != "waiting":
            _expect(job, "waiting")
        pstate = self._pstate if action.pstate is None else _rank(action.pstate)
        if action.resume_s or action.shutdown_s:
            _length(action.resume_s)
            _length(action.shutdown_s)
        if job.kind != "best-effort":
            self._check_start(job, now)
        holding = self._cluster.take(job, action.nodes, action.placement)
        self._queue.jobs.remove(job)
        self._execution.start(Run(job, holding, pstate, action.shutdown_s), now, action.resume_s)
        if self._dependencies.exist:
            self._dependencies.reach(job, "started")

    def _explain(self, action: plan.Wait, now: float) -> None:
        if action.cause not in CAUSES:
            raise PlanError(f"{action.cause!r} is not a cause; choose from {', '.join(CAUSES)}")
        job, by = action.job, action.by
        # Until its time has come, that is the reason, whatever else is in the way.
        self._ledger.wait(
            job.index, now if now > job.earliest else job.earliest, action.cause, by.index if by else nan
        )

    def _check_start(self, job: Request, now: float) -> None:
        if job.start_s is not None and snap(job.start_s) != now:
            raise PlanError(f"it must start at {job.start_s:.15g} s or be rejected")
        if now < job.earliest:
            raise PlanError(f"its earliest start is {job.earliest:.15g} s")

    def _other(self, action: Action, now: float) -> None:
        match action:
            case plan.Timer(time):
                heappush(self._timers, _future(time, now))
            case plan.Reserve(job, start):
                _expect(job, "waiting")
                heappush(self._timers, _future(start, now))
                heappush(self._promises, (snap(start), job.index, job))
            case plan.Reject(job, reason):
                _expect(job, "waiting")
                self._queue.jobs.remove(job)
                if job.index in self._started:
                    raise PlanError("it has run already")
                self._drop(job, "rejected", str(reason), now)
            case plan.Suspend(job, length):
                _expect(job, "run", preempting=True)
                self._execution.suspend(job, now, _length(length))
                if job not in self._cluster.held:
                    self._left(job)
            case plan.Kill(job, reason):
                _expect(job, "run")
                self._execution.kill(job, now, str(reason))
                self._left(job)
            case plan.Record(node, text):
                self._ledger.records.append((now, self._cluster.known(node), str(text)))
            case plan.Requeue(job, forced):
                _expect(job, "run", "resume", "shutdown", preempting=not forced)
                self._execution.evict(job, now)
                self._left(job, complete=False)
            case plan.Copy(job, kind, nodes, length):
                mask = mask_of((node, node + 1) for node in map(self._cluster.known, nodes))
                self._ledger.copy(job.index, kind, now, snap(now + _length(length)), ranges(mask))
            case plan.SetPState(job, pstate):
                _expect(job, "run")
                self._execution.set_pstate(job, now, _rank(pstate))
            case plan.SetPower(node, state):
                self._switching.send(node, str(state).upper(), now)
            case _:
                raise PlanError(f"{action!r} is not an action")

    def _check_promises(self, now: float) -> None:
        while self._promises and self._promises[0][0] <= now:
            start, _, job = heappop(self._promises)
            if job.status == "waiting":
                raise PlanError(f"job {job.id} was promised a start at {start:.15g} s, and is still waiting")


_STATUS = {"waiting": "waiting", "run": "running", "over": "over", "pending": "not yet in the queue"}


def _expect(job: Request, *statuses: str, preempting: bool = False) -> None:
    if job.status not in statuses:
        actual = _STATUS.get(job.status, f"in its {job.status}")
        raise PlanError(f"it must be {_STATUS[statuses[0]]}, and it is {actual}")
    if preempting and not (job.preemptible and job.kind in ("best-effort", "deadline")):
        raise PlanError("it is not preemptible")


def _length(seconds: float) -> float:
    if not 0 <= seconds <= MAX_SECONDS:
        raise PlanError(f"{seconds} s is not a length of time")
    return seconds


def _future(time: float, now: float) -> float:
    if not (now < time < NEVER and now < snap(time)):
        raise PlanError(f"{time} s is not in the future")
    return snap(time)


def _rank(pstate: int) -> int:
    if not isinstance(pstate, int) or pstate < 0:
        raise PlanError(f"a P-state is given by its rank, 0 being the fastest, and not as {pstate!r}")
    return pstate
