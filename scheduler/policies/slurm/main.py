"""The main scheduler: it starts jobs in order, and the first that lacks resources closes its partition."""

from scheduler.engine.clock import NEVER, SECOND, Time
from scheduler.engine.packing import nodes_in
from scheduler.engine.shapes import Shape
from scheduler.model.slurm.config import Slurm
from scheduler.planner.obstacles import obstacle
from scheduler.planner.planner import Planner
from scheduler.policies.slurm.jobs import Jobs
from scheduler.policies.slurm.queue import Entry, Group
from scheduler.policies.slurm.slots import enough


class MainScheduler:
    def __init__(self, planner: Planner, jobs: Jobs, config: Slurm) -> None:
        self._planner, self._jobs, self._queue = planner, jobs, jobs.queue
        self._limits, self._preemption = jobs.groups.limits, jobs.groups.preemption
        self._partition_depth: int = config.get("partition_job_depth")
        self._most_starts: int = config.get("sched_max_job_start")
        self._limit_stops: bool = config.get("assoc_limit_stop")
        self._youngest: Time = config.get("bf_min_age_reserve") * SECOND
        self._lowest: int = config.get("bf_min_prio_reserve")
        self._possible: dict[tuple[Shape, int], bool] = {}
        self._limited: dict[Group, None] = {}  # Held by a limit that is not Slurm's.
        self.starts = 0

    def reserves(self, entry: Entry) -> bool:
        """May the job hold back others?"""
        old = self._planner.now - entry.eligible >= self._youngest
        return entry.group.reserves and old and entry.priority >= self._lowest

    def run(self, depth: int) -> bool:
        """Returns whether a deeper pass could have done no more."""
        queue, planner, reasons = self._queue, self._planner, self._jobs.reasons
        queue.passes += 1
        number, unclosed = queue.passes, queue.partitions
        closed = reserved = starts = 0  # The nodes that are closed, and those within reservations.
        whole = True
        for entry in queue.entries:
            group, array = entry.group, entry.array
            partition = group.partition
            if entry.gone:
                continue
            # Slurm has one record for all the waiting jobs of an array.
            if not (group.job.carried or (array is not None and array.tested.add(number) > 1)):
                depth -= 1
                if depth < 0 or not unclosed:
                    whole = not unclosed
                    break
            if (partition.closed == number and not group.reserved) or group.passed == number:
                continue
            if self._partition_depth and partition.tested.add(number) > self._partition_depth:
                continue
            nodes = group.nodes & ~(reserved if group.reserved else closed)
            if self._limits.holds(group):
                if not self._limit_stops:
                    continue
            elif planner.constraints and self._excused(entry):
                group.passed = number
                continue
            elif group.failed != number and self._start(entry, nodes):
                starts += 1
                unclosed -= not partition.waiting
                if starts == self._most_starts:
                    whole = False
                    break
                continue
            elif group.passed == number:
                continue
            elif entry.job.home is not None:  # It is suspended, and only keeps others off its own nodes.
                closed |= nodes_in(entry.job.home)
                continue
            else:
                group.failed = number
                reasons.excuse(group, "")
                preempts = self._preemption.possible(group) and self._jobs.preempt(entry, nodes)
                if not (preempts or self.reserves(entry)):
                    continue
            if group.reserved:
                reserved |= group.nodes & ~self._closed(entry)
            else:
                partition.closed, closed, unclosed = number, closed | partition.nodes, unclosed - 1
                reasons.lead(entry, group.held or self._cause(entry, nodes))
        for partition in self._jobs.groups.partitions if whole else ():
            if partition.closed != number and partition.head is not None:
                reasons.follow(partition)
        for group in [group for group in self._limited if planner.eligible(group.job)]:
            del self._limited[group]
            if group.excuse == "limit":  # The pass did not get to it.
                reasons.excuse(group, "")
        self.starts += starts
        queue.tidy()
        return whole

    def _start(self, entry: Entry, nodes: int) -> bool:
        readiness = entry.group.readiness
        assert readiness is not None
        return enough(entry.group, readiness.now() & nodes) and self._jobs.start(entry, nodes)

    def _closed(self, entry: Entry) -> int:
        """The nodes that reservations or failures keep the job off, were it to start now."""
        planner, closed = self._planner, 0
        query, now = planner.query(entry.job), planner.now
        for constraint in planner.constraints:
            nodes = (
                0 if constraint.prepares else constraint.closed(query, now, now + planner.length(entry.job))
            )
            if nodes & entry.group.nodes:
                closed |= nodes
                self._jobs.retry = min(self._jobs.retry, constraint.reopens(query, now))
        return closed

    def _excused(self, entry: Entry) -> bool:
        """Is it held by something else than running jobs? Then it holds back nobody."""
        group, cause = entry.group, ""
        if not self._planner.eligible(entry.job):
            cause, self._limited[group] = "limit", None
        elif (closed := self._closed(entry)) and not self._fits_on(group, group.nodes & ~closed):
            cause = "ReqNodeNotAvail"
        self._jobs.reasons.excuse(group, cause)
        return bool(cause)

    def _fits_on(self, group: Group, nodes: int) -> bool:
        if (group.shape, nodes) not in self._possible:
            self._possible[group.shape, nodes] = group.shape.fits_on(nodes)
        return self._possible[group.shape, nodes]

    def _cause(self, entry: Entry, nodes: int) -> str:
        if entry.group.nodes and not nodes:
            return "Priority"
        if self._jobs.retry != NEVER or self._planner.fitting.coupled:
            cause = obstacle(self._planner, entry.job, None).cause
            return cause if cause in ("cap", "standing", "outage", "drain") else "Resources"
        return "Resources"
