"""Slurm's jobs on their way into the queue, out of it onto nodes, and back when they are preempted."""

from collections import deque
from heapq import heappop, heappush
from typing import Final

from scheduler.engine.clock import NEVER, SECOND, Time, ticks
from scheduler.engine.request import Request
from scheduler.model.slurm.config import Slurm
from scheduler.model.slurm.options import array_of, options_of
from scheduler.planner.allocation import Allocation
from scheduler.planner.planner import Planner
from scheduler.policies.constraints.closures import Reservations
from scheduler.policies.dispatcher import Dispatcher
from scheduler.policies.slurm.groups import Groups
from scheduler.policies.slurm.preemption import Victim
from scheduler.policies.slurm.queue import HIGHEST, Array, Ends, Entry, Group, Queue
from scheduler.policies.slurm.selection import BestFit
from scheduler.policies.slurm.waits import Reasons
from scheduler.policies.witness import Line

_MOST_ENDS: Final = 64


class _Running:
    def __init__(self, group: Group, nodes: int, end: Time) -> None:
        self.group, self.nodes, self.end = group, nodes, end


class Jobs:
    def __init__(
        self,
        planner: Planner,
        dispatcher: Dispatcher,
        config: Slurm,
        groups: Groups,
        selector: BestFit,
        reservations: Reservations | None,
    ) -> None:
        self._planner, self._dispatcher, self._recorder = planner, dispatcher, planner.engine.recorder
        self.groups, self._selector, self._reservations = groups, selector, reservations
        self.queue, self.reasons = Queue(Line(planner.engine.recorder)), Reasons(planner, groups.limits)
        self._delay: Time = (config.get("requeue_delay") + 1) * SECOND
        self._deferred = set(planner.engine.scenario.deferred)
        self.running: dict[Request, _Running] = {}
        self.ends = Ends()  # Of the whole cluster.
        self._ends: dict[int, Ends] = {}  # By the nodes that some waiting jobs can use.
        self._arrays: dict[str, Array] = {}
        self._in_array: dict[Request, Array] = {}  # Those that their throttle has let go.
        self._submitted: dict[Request, Time] = {}  # Of those that were requeued.
        self._barred: list[tuple[Time, int, Request]] = []  # They become eligible then.
        self._doomed: list[tuple[Time, int, Victim, Request]] = []  # They leave then, for the other job.
        self._freed: list[Request] = []  # By their throttle.
        self._completing_time = ticks(config.get("completing_time"))
        self._completing: deque[tuple[Time, int]] = deque()  # Until when these nodes clear up after a job.
        self.retry: Time = NEVER  # When a constraint that held a job back may relent.

    def next_time(self) -> Time:
        time = min(self.retry, self.groups.preemption.retry)
        time = min(time, self._completing[0][0]) if self._completing else time
        time = min(time, self._barred[0][0]) if self._barred else time
        return min(time, self._doomed[0][0]) if self._doomed else time

    def submit(self, job: Request) -> None:
        now = self._planner.now
        self.stop(job)
        if job.has_run and job.home is None:
            self._submitted[job] = now
            heappush(self._barred, (now + self._delay, job.index, job))
            return
        if job not in self._in_array and (name := array_of(job.spec.id)):
            array = self._arrays.get(name) or self._arrays.setdefault(
                name, Array(options_of(job.spec.options).throttle)
            )
            if array.most and array.active >= array.most and not job.carried:
                array.held.append(job)
                self._recorder.wait(job, now, "JobArrayTaskLimit")
                return
            array.active += 1
            self._in_array[job] = array
        self._admit(job)

    def _admit(self, job: Request) -> None:
        now = self._planner.now
        own = None if self._reservations is None else self._reservations.own(job, now)
        if own is not None and (begins := own.starts[own.after(now)]) > now:
            heappush(self._barred, (begins, job.index, job))
            if not job.has_run:
                self._recorder.wait(job, now, "Reservation")
            return
        groups, priority = self.groups.of(job), self.groups.priority
        if not groups:
            self._dispatcher.reject(job, self.groups.refusal)
            return
        if job.index in self._deferred and not job.has_run:
            self._recorder.ready(job, now)
        submitted = self._submitted.get(job, job.submit - ticks(job.spec.held_s))
        entries = [Entry(job, group, submitted, now, self._in_array.get(job)) for group in groups]
        # One that was waiting when its log began has gained age since its submission.
        aged = priority.from_submission or (not now and not job.has_run)
        for entry in entries:
            entry.siblings = entries
        self.groups.limits.accrue(entries[0], submitted if aged else now)
        for entry in entries:
            if job.home is None:
                priority.rank(entry, now)
            else:
                entry.rank(HIGHEST)
            self.queue.add(entry, self._planner.now)
            if entry.group.size == 1:
                entry.group.ends = self._ends.get(entry.group.nodes) or self._ends_on(entry.group.nodes)
            entry.group.partition.domain.dirty = True
        self.reasons.enter(entries[0])

    def _ends_on(self, nodes: int) -> Ends:
        if len(self._ends) >= _MOST_ENDS:  # Jobs that name their own nodes would leave thousands.
            self._ends = {
                entry.group.nodes: entry.group.ends
                for entry in self.queue.entries
                if not entry.gone and entry.group.nodes != nodes
            }
        ends = self._ends[nodes] = Ends()
        for running in self.running.values():
            if running.nodes & nodes:
                ends.add(running.end, running.nodes)
        return ends

    def due(self) -> bool:
        """Let those go or come whose time it is. Returns whether that calls for a main pass at once."""
        now, preemption, urgent = self._planner.now, self.groups.preemption, False
        if min(self.retry, preemption.retry) <= now:
            self.retry = preemption.retry = NEVER
            self.touch(self._planner.layout.everywhere)
            urgent = True
        while self._doomed and self._doomed[0][0] <= now:
            _, _, victim, by = heappop(self._doomed)
            if victim.job.status == "run" and victim.job.running_since == victim.since:
                self._evict(victim, by)
            urgent = True
        while self._completing and self._completing[0][0] <= now:
            self.touch(self._completing.popleft()[1])
            urgent = True
        self.queue.tidy()
        while self._barred and self._barred[0][0] <= now:
            job = heappop(self._barred)[2]
            if job.status == "waiting":
                self._admit(job)
                urgent = urgent or not job.has_run
        while self._freed:
            job = self._freed.pop(0)
            if job.status == "waiting":
                self._admit(job)
        return urgent

    def touch(self, nodes: int) -> None:
        for partition in self.groups.partitions:
            if partition.nodes & nodes:
                partition.domain.dirty = True

    def withdraw(self, job: Request) -> None:
        """It waits no more."""
        entry = self.queue.members.get(job)
        if entry is not None:
            self.queue.remove(job)
            self.groups.limits.leave(entry)
            for sibling in entry.siblings:
                sibling.group.partition.domain.dirty = True
                if not sibling.group.size:
                    self.groups.forget(sibling.group)
        if job.status == "over":
            self.stop(job)

    def start(self, entry: Entry, nodes: int) -> bool:
        """Start a job on some of these nodes, if it fits."""
        job, group, planner = entry.job, entry.group, self._planner
        for _, completing in self._completing:
            nodes &= ~completing
        found = self._fit(entry, nodes)
        if found is None:
            return False
        if (total := self.groups.limits.exceeded(group, found.nodes)) is not None:
            group.passed = self.queue.passes  # Slurm tries no other nodes, and the job holds back nobody.
            self.reasons.excuse(group, total.reason)
            return False
        if not job.has_run:
            self.groups.priority.record(entry, self._recorder)
        self.withdraw(job)
        self._dispatcher.book(found)
        if not found.begun and not job.has_run:
            self._recorder.wait(job, planner.now, "boot" if found.transfer is None else "image")
        end = found.start + group.length
        self.ends.add(end, found.nodes)
        for usable, ends in self._ends.items():
            if usable & found.nodes:
                ends.add(end, found.nodes)
        self.running[job] = _Running(group, found.nodes, end)
        self.groups.limits.count(group, found.nodes, planner.now, end, 1)
        self.groups.fairshare.run(group.share, group.billing, 1, planner.now)
        self.groups.preemption.started(found, group)
        return True

    def _fit(self, entry: Entry, nodes: int) -> Allocation | None:
        query = self._planner.query(entry.job)
        query.avoid = entry.group.shape.nodes.mask & ~nodes
        self._selector.least_loaded = entry.group.partition.least_loaded
        found = self._planner.fits_now(query)
        if found is None:
            self.retry = min(self.retry, query.retry)
        return found

    def stop(self, job: Request) -> None:
        """It has left its nodes, or will not get them."""
        running = self.running.pop(job, None)
        if running is not None:
            group = running.group
            self.ends.remove(running.end, running.nodes)
            for usable, ends in self._ends.items():
                if usable & running.nodes:
                    ends.remove(running.end, running.nodes)
            group.partition.domain.dirty = True
            self._completing.append((self._planner.now + self._completing_time, running.nodes))
            self.groups.limits.count(group, running.nodes, self._planner.now, running.end, -1)
            self.groups.fairshare.run(group.share, group.billing, -1, self._planner.now)
            self.groups.preemption.stopped(job, group)
        if job.status == "over" and (array := self._in_array.pop(job, None)) is not None:
            array.active -= 1
            while array.next < len(array.held) and array.active < array.most:
                held = array.held[array.next]
                array.next += 1
                if held.status != "over":
                    array.active += 1
                    self._in_array[held] = array
                    self._freed.append(held)

    def preempt(self, entry: Entry, nodes: int) -> bool:
        """Tell jobs to leave, so that this one fits on some of these nodes. They go when the pass is over."""
        now, group = self._planner.now, entry.group
        if entry.preempts + self._completing_time > now:
            return True
        victims = self.groups.preemption.victims(group, nodes)
        for victim in victims:
            victim.doomed = True
            # Even with no grace time, a job takes a moment to leave.
            time = now + max(victim.grace, SECOND)
            entry.preempts = max(entry.preempts, time)
            heappush(self._doomed, (time, victim.job.index, victim, entry.job))
        return bool(victims)

    def _evict(self, victim: Victim, by: Request) -> None:
        job, execution = victim.job, self._planner.engine.execution
        if victim.mode == "suspend":
            execution.suspend(job, 0)
        elif victim.mode == "requeue":
            execution.requeue(job)
        else:
            execution.kill(job, f"was preempted by job {by.spec.id}")
        self._dispatcher.release(job)
