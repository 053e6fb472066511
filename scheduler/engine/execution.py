"""Takes jobs through their segments: resume, run, and then suspend or shutdown."""

from heapq import heappop, heappush
from math import nan

from scheduler.engine.clock import NEVER, TICK, snap
from scheduler.engine.cluster import ClusterState, Holding
from scheduler.engine.ledger import Ledger
from scheduler.engine.pace import Stretch, cut, left, skip
from scheduler.engine.request import Request, Status
from scheduler.model.units import duration
from scheduler.model.workload import Job


class Run:
    """A job's time on its nodes. Only this knows how long it really takes."""

    def __init__(self, request: Request, holding: Holding, pstate: int, shutdown_s: float) -> None:
        self.request = request
        self.job: Job = request.spec
        self.holding = holding
        self.pstate = pstate
        self.shutdown_s = shutdown_s
        self.began = self.done_s = self.spent_s = self.since = 0.0
        self.segment = self.ticket = 0
        self.killed = False
        self.stretches: list[Stretch] | None = None  # None: plain work, a second of it each second.


class Execution:
    def __init__(self, cluster: ClusterState, ledger: Ledger) -> None:
        self._cluster = cluster
        self._ledger = ledger
        settings = cluster.scenario.settings
        self._kills = settings.overrun == "kill"
        self._gpu = settings.gpu_load / 100
        self._gpu_memory = settings.gpu_memory_load / 100
        self._checkpoint_s = settings.checkpoint_every
        cluster.gpu_load = self._gpu_load
        self.runs: dict[Request, Run] = {}
        self._saved: dict[Request, tuple[float, float]] = {}  # Work done and time spent before suspending.
        self._ends: list[tuple[float, int, Run]] = []
        self._tickets = 0

    def next_time(self) -> float:
        ends = self._ends
        while ends and ends[0][1] != ends[0][2].ticket:
            heappop(ends)
        return ends[0][0] if ends else NEVER

    def start(self, run: Run, now: float, resume_s: float) -> None:
        self.runs[run.request] = run
        if run.request in self._saved:
            run.done_s, run.spent_s = self._saved[run.request]
        if run.request.home is None:
            self._run(run, now)
        else:
            self._overhead(run, "resume", now, resume_s)

    def step(self, now: float) -> Request | None:
        """End the segment that is due. Returns its job if that has left its nodes."""
        run = heappop(self._ends)[2]
        if run.request.status != "run":
            self._close_overhead(run, now)
            if run.request.status != "resume":
                return self._leave(run)
            self._run(run, now)
            return None
        self._account(run, now, whole=True)
        request = run.request
        if run.killed:
            self._close_killed(run, now, f"reached its limit of {duration(request.limit_s)}")
        else:
            self._ledger.close(run.segment, now, "done", left(run.job, run.done_s, run.spent_s))
        if run.shutdown_s and snap(run.done_s) >= request.limit_s:
            self._overhead(run, "shutdown", now, run.shutdown_s)
            return None
        return self._leave(run)

    def suspend(self, request: Request, now: float, duration_s: float) -> None:
        run = self.runs[request]
        self._account(run, now)
        self._ledger.close(run.segment, now, "suspended")
        self._save(run)
        request.home = run.holding.placement
        self._overhead(run, "suspend", now, duration_s)
        if not snap(duration_s):
            self.evict(request, now)

    def evict(self, request: Request, now: float) -> None:
        run = self.runs[request]
        if request.status == "run":
            saved_s = self._checkpoint(run, now)
            self._account(run, now)
            self._ledger.close(run.segment, now, "requeued", saved_s=saved_s)
        else:
            self._close_overhead(run, now)
        self._leave(run)

    def kill(self, request: Request, now: float, reason: str) -> None:
        run = self.runs[request]
        self._account(run, now)
        self._close_killed(run, now, reason)
        self._leave(run)

    def _close_killed(self, run: Run, now: float, reason: str) -> None:
        self._ledger.close(run.segment, now, "killed")
        self._ledger.failures[run.request.index] = "killed", reason, None

    def _checkpoint(self, run: Run, now: float) -> float:
        """Keep the work up to the run's last checkpoint, and return how far into the run that is."""
        every = self._checkpoint_s
        time = snap(run.began + (now - run.began + TICK / 2) // every * every) if every else 0
        if time <= run.since:
            return 0
        self._account(run, time)
        self._save(run)
        if run.stretches is not None:
            run.stretches = skip(run.stretches, time - run.since)
        run.since = time
        return snap(time - run.began)

    def _save(self, run: Run) -> None:
        self._saved[run.request] = run.done_s, run.spent_s
        run.request.left_s = left(run.job, run.done_s, run.spent_s)

    def _gpu_load(self, request: Request, now: float) -> tuple[float, float, float]:
        run = self.runs[request]
        if request.status != "run":
            return 0, self._gpu_memory, NEVER
        end = run.since
        for stretch in run.stretches or ():
            end += stretch.length_s
            if snap(end) > now:
                return *self._levels(run, stretch.phase)[1:], snap(end)
        return self._gpu, self._gpu_memory, NEVER

    def set_pstate(self, request: Request, now: float, pstate: int) -> None:
        run = self.runs[request]
        if pstate != run.pstate:
            self._account(run, now)
            run.pstate = pstate
            self._work(run, now)

    def _run(self, run: Run, now: float) -> None:
        run.request.status = "run"
        run.request.running_since_s = run.began = now
        run.segment = self._ledger.open(run.request.index, "run", now, run.holding)
        self._work(run, now)

    def _work(self, run: Run, now: float) -> None:
        job = run.job
        run.since = now
        if (
            job.run_s is None
            or run.pstate
            or job.reference_speed
            or run.done_s
            or (run.holding.units and self._cluster.pace.scales)
        ):
            pace = self._cluster.pace
            run.stretches, run.killed = pace.stretches(
                job, run.done_s, run.spent_s, run.holding.cores, self._gpu_slowdown(run), run.pstate
            )
            length = sum(stretch.length_s for stretch in run.stretches)
            planned = pace.allowance(job, left(job, run.done_s, run.spent_s), run.pstate)
            # Rounding must not carry a job past the time that a policy has planned for it.
            length = planned if 0 <= planned < length < planned + 1e-4 else length
        else:
            run.stretches, length = None, job.run_s
            run.killed = self._kills and job.limit_s is not None and length > job.limit_s
            if run.killed:
                length = run.request.limit_s
        self._due(run, snap(now + snap(length)))

    def _account(self, run: Run, now: float, whole: bool = False) -> None:
        """Record the loads since the run's pace last changed."""
        start, elapsed = run.since, snap(now - run.since)
        run.spent_s += elapsed
        if run.stretches is None:
            run.done_s += elapsed
            self._load(run, start, now, elapsed, -1)
            return
        stretches = (run.stretches if whole else cut(run.stretches, elapsed)) or [Stretch(0, 0, -1)]
        time = start
        for index, stretch in enumerate(stretches, 1):
            time += stretch.length_s
            end = now if index == len(stretches) else min(snap(time), now)
            run.done_s += stretch.work_s
            self._load(run, start, end, stretch.work_s, stretch.phase)
            start = end

    def _gpu_slowdown(self, run: Run) -> float:
        hardware = self._cluster.layout.hardware
        units = run.holding.units
        return max(
            (hardware(node).gpus[unit].slowdown for node, name, unit, _ in units if name == "gpu"), default=1
        )

    def _levels(self, run: Run, index: int) -> tuple[float, float, float]:
        """The cpu, GPU and GPU memory shares in one of a job's phases."""
        if index < 0:
            return 1, self._gpu, self._gpu_memory
        phase = run.job.phases[index]
        gpu = self._gpu if phase.gpu is None else phase.gpu / 100
        return phase.cpu / 100, gpu, self._gpu_memory if phase.gpu_memory is None else phase.gpu_memory / 100

    def _load(self, run: Run, start: float, end: float, work_s: float, index: int) -> None:
        phase = nan if index < 0 else index
        self._ledger.loads.fromlist(
            [run.segment, start, end, phase, work_s, *self._levels(run, index), run.pstate]
        )

    def _overhead(self, run: Run, kind: Status, now: float, duration_s: float) -> None:
        run.request.status = kind
        run.segment = self._ledger.open(run.request.index, kind, now, run.holding)
        run.since = now
        if kind == "resume" and not duration_s:
            self._close_overhead(run, now)
            self._run(run, now)
        else:
            self._due(run, snap(now + duration_s))

    def _close_overhead(self, run: Run, now: float) -> None:
        self._ledger.close(run.segment, now)
        self._ledger.loads.fromlist([run.segment, run.since, now, nan, 0, 0, 0, self._gpu_memory, run.pstate])

    def _due(self, run: Run, time: float) -> None:
        # A new ticket cancels the end that was due before.
        self._tickets += 1
        run.ticket = self._tickets
        heappush(self._ends, (time, run.ticket, run))

    def _leave(self, run: Run) -> Request:
        run.ticket = 0
        del self.runs[run.request]
        self._cluster.release(run.request)
        return run.request
