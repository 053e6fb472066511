"""Carries out a policy's actions, refuses the impossible ones, and holds it to its promises."""

from heapq import heappop, heappush
from math import nan
from numbers import Integral
from typing import Final

from scheduler.engine import actions as do
from scheduler.engine.clock import NEVER, snap
from scheduler.engine.cluster import ClusterState
from scheduler.engine.execution import Execution, Run
from scheduler.engine.ledger import CAUSE, Ledger
from scheduler.engine.masks import mask_of, ranges
from scheduler.engine.request import Request
from scheduler.engine.roster import Roster
from scheduler.engine.switching import Switching
from scheduler.model.errors import PlanError
from scheduler.model.limits import MAX_SECONDS

_STATUS: Final = {"waiting": "waiting", "run": "running", "over": "over", "pending": "not yet in the queue"}


class Referee:
    def __init__(
        self,
        cluster: ClusterState,
        ledger: Ledger,
        roster: Roster,
        execution: Execution,
        switching: Switching,
    ) -> None:
        self._cluster, self._ledger, self._roster = cluster, ledger, roster
        self._execution, self._switching = execution, switching
        self._pstate = cluster.scenario.settings.pstate
        self.timers: list[float] = []
        self._promises: list[tuple[float, int, Request]] = []

    def carry_out(self, action: object, now: float) -> None:
        try:
            if type(action) is do.Wait:
                self._explain(action, now)
            elif type(action) is do.Start:
                self._start(action, now)
            else:
                self._other(action, now)
        except PlanError as error:
            job, node = getattr(action, "job", None), getattr(action, "node", None)
            subject = f" for job {job.id}" if job else "" if node is None else f" for node {node}"
            what = f"{type(action).__name__}{subject}"
            raise PlanError(f"at {now:.15g} s the policy's {what} is impossible: {error.cause}") from None

    def check_promises(self, now: float) -> None:
        while self._promises and self._promises[0][0] <= now:
            start, _, job = heappop(self._promises)
            if job.status == "waiting":
                raise PlanError(
                    f"job {job.spec.id} was promised a start at {start:.15g} s, and is still waiting"
                )

    def _start(self, action: do.Start, now: float) -> None:
        job = action.job
        if job.status != "waiting":
            _expect(job, "waiting")
        pstate = self._pstate if action.pstate is None else _rank(action.pstate)
        resume_s, shutdown_s = _length(action.resume_s), _length(action.shutdown_s)
        if job.kind != "best-effort":
            _check_window(job, now)
        holding = self._cluster.take(job, action.nodes, action.placement)
        self._roster.start(job)
        self._execution.start(Run(job, holding, pstate, shutdown_s), now, resume_s)

    def _explain(self, action: do.Wait, now: float) -> None:
        job, cause, by = action.job, action.cause, action.by
        if cause not in CAUSE:
            raise PlanError(f"{cause!r} is not a cause; choose from {', '.join(CAUSE)}")
        # Until its time has come, that is the reason, whatever else is in the way.
        self._ledger.wait(job.index, max(now, job.earliest), cause, float(by.index) if by else nan)

    def _other(self, action: object, now: float) -> None:
        cluster, execution = self._cluster, self._execution
        if isinstance(action, do.Timer):
            heappush(self.timers, _future(action.time_s, now))
        elif isinstance(action, do.Reserve):
            _expect(action.job, "waiting")
            heappush(self.timers, _future(action.start_s, now))
            heappush(self._promises, (snap(action.start_s), action.job.index, action.job))
        elif isinstance(action, do.Reject):
            _expect(action.job, "waiting")
            self._roster.reject(action.job, str(action.reason), now)
        elif isinstance(action, do.Suspend):
            _expect(action.job, "run", preempting=True)
            execution.suspend(action.job, now, _length(action.duration_s))
            if action.job not in cluster.held:
                self._roster.leave(action.job)
        elif isinstance(action, do.Kill):
            _expect(action.job, "run")
            execution.kill(action.job, now, action.reason)
            self._roster.leave(action.job)
        elif isinstance(action, do.Record):
            self._ledger.records.append((now, cluster.known(action.node), action.text))
        elif isinstance(action, do.Requeue):
            _expect(action.job, "run", "resume", "shutdown", preempting=not action.forced)
            execution.evict(action.job, now)
            self._roster.leave(action.job, complete=False)
        elif isinstance(action, do.Copy):
            mask = mask_of([(node, node + 1) for node in map(cluster.known, action.nodes)])
            end = snap(now + _length(action.duration_s))
            self._ledger.copy(action.job.index, action.kind, now, end, ranges(mask))
        elif isinstance(action, do.SetPState):
            _expect(action.job, "run")
            execution.set_pstate(action.job, now, _rank(action.pstate))
        elif isinstance(action, do.SetPower):
            self._switching.send(cluster.known(action.node), action.state.upper(), now)
        else:
            raise PlanError(f"{action!r} is not an action")


def _check_window(job: Request, now: float) -> None:
    if job.kind == "reservation" and job.fixed_start != now:
        raise PlanError(f"it must start at {job.fixed_start:.15g} s or be rejected")
    if now < job.earliest:
        raise PlanError(f"its earliest start is {job.earliest:.15g} s")


def _expect(job: Request, *statuses: str, preempting: bool = False) -> None:
    if job.status not in statuses:
        actual = _STATUS.get(job.status, f"in its {job.status}")
        raise PlanError(f"it must be {_STATUS[statuses[0]]}, and it is {actual}")
    if preempting and not (job.spec.preemptible and job.kind in ("best-effort", "deadline")):
        raise PlanError("it is not preemptible")


def _length(seconds: float) -> float:
    if seconds and not 0 <= seconds <= MAX_SECONDS:
        raise PlanError(f"{seconds:.15g} s is not a length of time")
    return seconds


def _future(time: float, now: float) -> float:
    if not (now < time < NEVER and now < snap(time)):
        raise PlanError(f"{time:.15g} s is not in the future")
    return snap(time)


def _rank(pstate: object) -> int:
    if isinstance(pstate, (int, Integral)) and int(pstate) >= 0:
        return int(pstate)
    raise PlanError(f"a P-state is given by its rank, 0 being the fastest, and not as {pstate!r}")
