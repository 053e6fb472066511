"""The backfill scheduler: a job starts if it delays the slot of no job ahead of it.

A slot matters only to a later job that has room at this moment, so it is planned only once one does.
"""

from scheduler.engine.clock import NEVER
from scheduler.engine.packing import nodes_in
from scheduler.engine.recorder import Plan
from scheduler.engine.request import Request
from scheduler.model.slurm.config import Slurm
from scheduler.planner.planner import Planner
from scheduler.policies.slurm.jobs import Jobs
from scheduler.policies.slurm.main import MainScheduler
from scheduler.policies.slurm.queue import Domain, Entry
from scheduler.policies.slurm.slots import Slots, enough
from scheduler.policies.witness import Witness


class _Unplanned:
    """The jobs of a domain that have been tested, in order. Those before `next` have had their slots."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.next = 0


class BackfillScheduler:
    def __init__(
        self, planner: Planner, jobs: Jobs, main: MainScheduler, slots: Slots, config: Slurm
    ) -> None:
        self._planner, self._jobs, self._queue, self._main, self._slots = (
            planner,
            jobs,
            jobs.queue,
            main,
            slots,
        )
        self._limits, self._preemption = jobs.groups.limits, jobs.groups.preemption
        self._most_tests: int = config.get("bf_max_job_test")
        self._most_starts: int = config.get("bf_max_job_start")
        self._of_an_array: int = max(1, config.get("bf_max_job_array_resv"))
        self._of_a_partition: int = config.get("bf_job_part_count_reserve")
        self._one_slot: bool = config.get("bf_one_resv_per_job")
        self._given: dict[Request, Plan] = {}  # For the record: the slots of each domain's latest pass.
        self._witness = Witness(planner)
        self._cut_short = (
            False  # Whether the last pass left jobs untested, whose turn may come from anywhere.
        )

    def run(self) -> int:
        """Returns how many jobs it started."""
        queue, planner = self._queue, self._planner
        domains: dict[Domain, _Unplanned] = {}
        for partition in self._jobs.groups.partitions:
            if partition.waiting and (partition.domain.dirty or self._cut_short):
                domains[partition.domain] = _Unplanned()
        if not domains:
            return 0
        anew = 0
        for domain in domains:
            domain.dirty, anew = False, anew | domain.nodes
        self._given = {job: plan for job, plan in self._given.items() if not plan[2] & anew}
        queue.passes += 1
        number, tests, starts = queue.passes, 0, 0
        self._cut_short = False
        self._slots.clear()
        for entry in queue.entries:
            group, array = entry.group, entry.array
            if entry.gone or (array is not None and array.tested.count(number) >= self._of_an_array):
                continue
            if self._limits.holds(group) or (planner.constraints and not planner.eligible(entry.job)):
                continue
            if group.tallies and not self._within_tallies(entry, number):
                self._cut_short = True
                continue
            if tests == self._most_tests:
                self._cut_short = True
                break
            tests += 1
            unplanned = domains.get(group.partition.domain)
            if unplanned is not None and group.failed != number and self._try(entry, unplanned):
                starts += 1
                if starts == self._most_starts:
                    self._cut_short = True
                    break
                continue
            group.failed = number
            if array is not None:
                array.tested.add(number)
            if unplanned is not None and group.passed != number:
                unplanned.entries.append(entry)
        queue.tidy()
        if planner.engine.recorder.watching:
            self._witness.note({job: plan for job, plan in self._given.items() if job in queue.members})
        return starts

    def _within_tallies(self, entry: Entry, number: int) -> bool:
        tallies = entry.group.tallies
        for tally, most in tallies:
            if tally.count(number) >= most:
                return False
        for tally, _ in tallies:
            tally.add(number)
        return True

    def _try(self, entry: Entry, unplanned: _Unplanned) -> bool:
        group, slots = entry.group, self._slots
        assert group.readiness is not None
        nodes = group.readiness.now() & group.nodes
        nodes = self._unclaimed(entry, nodes, unplanned) if enough(group, nodes) else 0
        if nodes and self._jobs.start(entry, nodes):
            slots.started()
            return True
        if self._preemption.possible(group) and (nodes := self._unclaimed(entry, group.nodes, unplanned)):
            self._jobs.preempt(entry, nodes)
        return False

    def _unclaimed(self, entry: Entry, nodes: int, unplanned: _Unplanned) -> int:
        """Plans the jobs ahead, for as long as they leave this one enough of these nodes."""
        group, slots = entry.group, self._slots
        end, nodes = self._planner.now + group.length, slots.unclaimed(group, nodes, self._planner.now)
        while nodes and unplanned.next < len(unplanned.entries) and not slots.full():
            claimed = self._plan(unplanned.entries[unplanned.next])
            unplanned.next += 1
            if claimed and slots.start < end and not enough(group, nodes := nodes & ~claimed):
                return 0
        return 0 if slots.full() else nodes

    def _plan(self, entry: Entry) -> int:
        group, number, home = entry.group, self._queue.passes, entry.job.home
        if (
            entry.gone
            or not self._main.reserves(entry)
            or (self._one_slot and entry.siblings[0].slotted == number)
        ):
            return 0
        if home is not None:
            self._slots.claim(nodes_in(home), self._planner.now, NEVER >> 1)
            return nodes_in(home)
        if self._of_a_partition and group.partition.slots.count(number) >= self._of_a_partition:
            return 0
        if nodes := self._slots.give(group):
            entry.siblings[0].slotted = number
            group.partition.slots.add(number)
            job, start = entry.job, self._slots.expected
            if self._planner.engine.recorder.watching and (
                job not in self._given or start < self._given[job][0]
            ):
                self._given[job] = start, start + group.length, nodes
        return nodes
