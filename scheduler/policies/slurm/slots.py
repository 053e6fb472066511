"""The plan of one backfill pass: whole nodes, claimed for the jobs that cannot start yet."""

from bisect import bisect_right
from typing import Final

from scheduler.engine.clock import NEVER, SECOND, Time, ticks
from scheduler.engine.packing import nodes_in
from scheduler.model.slurm.config import Slurm
from scheduler.planner.allocation import Query
from scheduler.planner.planner import Planner
from scheduler.policies.slurm.queue import Group, Partition
from scheduler.policies.slurm.selection import BestFit

_FIRST_BATCH: Final = 30 * SECOND


class Slots:
    """Sets of nodes are masks."""

    def __init__(self, planner: Planner, config: Slurm, selector: BestFit) -> None:
        self._planner, self._selector = planner, selector
        scenario = planner.engine.scenario
        self._window: Time = config.get("bf_window") * 60 * SECOND
        self._resolution: Time = config.get("bf_resolution") * SECOND
        self._growth: Time = config.get("bf_window_linear") * SECOND
        self._most_records: int = config.get("bf_node_space_size") or config.get("bf_max_job_test")
        self._rounds_up = config.version >= "24.11"
        self._epoch = ticks(scenario.workload.epoch_s or 0)
        self._kill_wait = ticks(
            scenario.settings.kill_wait
        )  # The planner's ends have it, and Slurm's do not.
        self._times: list[Time] = []  # From each of these, the nodes beside it are unclaimed.
        self._free: list[int] = []
        self._batches: dict[Partition, list[Time]] = {}
        self._earliest: dict[
            tuple[object, ...], Time
        ] = {}  # Claims only add up, so like jobs need not look back.
        self.start: Time = 0  # Of the latest slot.

    def clear(self) -> None:
        self._times, self._free = [0], [self._planner.layout.everywhere]
        self.started()

    def started(self) -> None:
        """The running jobs have changed."""
        self._batches.clear()
        self._earliest.clear()

    def full(self) -> bool:
        """Slurm's table has a record for each stretch of time, and a pass ends when it can take no more."""
        return len(self._times) >= self._most_records

    def unclaimed(self, group: Group, nodes: int) -> int:
        """Those of these nodes that a job could keep from now to its limit; or none, if they are too few."""
        times, free = self._times, self._free
        end, at = self._planner.now + group.length, 0
        while at < len(times) and times[at] < end and nodes:
            nodes &= free[at]
            at += 1
        return nodes if enough(group, nodes) else 0

    def give(self, group: Group) -> int:
        """Claim the earliest slot for a job, if that begins within the window. Returns its nodes."""
        planner, times, free, readiness = self._planner, self._times, self._free, group.readiness
        now = planner.now
        start = self._earliest.get(group.form, now)
        if start == NEVER or readiness is None:
            return 0
        batches = self._batches.get(group.partition) or self._batch(group.partition)
        query = planner.query(group.job) if planner.constraints else None
        batch, ready = 0, readiness.now() & group.nodes
        while start <= now + self._window:
            before = batch
            while batches[batch + 1] <= start:
                batch += 1
            if batch != before:
                ready = readiness.by(batches[batch] + self._kill_wait) & group.nodes
            later, nodes = batches[batch + 1], ready
            if query is not None and nodes:
                nodes, later = self._open(query, group, nodes, start, later)
            if enough(group, nodes):
                # From the end of the time backwards, so that a clash rules out all starts up to it.
                at: int = bisect_right(times, start + group.length - 1) - 1
                while enough(group, nodes := nodes & free[at]) and times[at] > start:
                    at -= 1
                if enough(group, nodes) and (chosen := self._choose(group, nodes, batches, batch)):
                    self._earliest[group.form] = start
                    self.claim(chosen, start, start + group.length)
                    # The first part of a heterogeneous job holds what it can get.
                    if group.joint and (idle := chosen & group.joint & readiness.now()):
                        self.claim(idle, now, start)
                    return chosen
                if at + 1 < len(times):
                    later = min(later, times[at + 1])
            start = later
        self._earliest[group.form] = NEVER
        return 0

    def _open(self, query: Query, group: Group, nodes: int, start: Time, later: Time) -> tuple[int, Time]:
        """The nodes that no constraint closes, and when that or the batch next changes."""
        query.retry = NEVER
        closed = self._planner.fitting.closed(query, start, start + group.length + self._kill_wait)
        return nodes & ~closed, min(later, query.retry)

    def _choose(self, group: Group, nodes: int, batches: list[Time], last: int) -> int:
        """Slurm stops removing running jobs as soon as this one fits."""
        planner, shape, readiness = self._planner, group.shape, group.readiness
        assert readiness is not None
        first = last
        while first and enough(group, nodes & self._ready(group, batches, first - 1)):
            first -= 1
        for batch in range(first, last + 1):
            there = nodes & self._ready(group, batches, batch) if batch < last else nodes
            if shape.most == 1 and not group.joint:
                return self._selector.whole(there, shape.parts)
            time = batches[batch] + self._kill_wait if batch else planner.now
            offers = list(
                planner.timelines.offers(shape.nodes.zones, shape.part, time, time + 1, ~there, False)
            )
            self._selector.least_loaded = group.partition.least_loaded
            if placement := shape.packer.pack(self._selector.sorted(group.job, offers)):
                return nodes_in(placement)
        return 0

    def _ready(self, group: Group, batches: list[Time], batch: int) -> int:
        assert group.readiness is not None
        return group.readiness.by(batches[batch] + self._kill_wait) if batch else group.readiness.now()

    def _batch(self, partition: Partition) -> list[Time]:
        """Now, the last planned end of each batch of running jobs, and never."""
        now, ends = self._planner.now, partition.ends
        batches, width, at = [now], _FIRST_BATCH, 0
        anchor = self._floor(max(ends[0], now), width) + width if ends else now
        while at < len(ends):
            if self._growth:
                anchor = max(ends[at], now)
            if (beyond := bisect_right(ends, anchor + width)) > at:
                at = beyond
                batches.append(max(ends[at - 1], now + 1))
            width += self._growth or width
        if self._planner.horizon - self._kill_wait > batches[-1]:  # A promise, or a job past its limit.
            batches.append(self._planner.horizon - self._kill_wait)
        batches.append(NEVER)
        self._batches[partition] = batches
        return batches

    def _floor(self, time: Time, step: Time) -> Time:
        return time - (time + self._epoch) % step

    def claim(self, nodes: int, start: Time, end: Time) -> None:
        step = self._resolution
        self.start = start = max(0, self._floor(start, step))
        end = max(self._floor(end + (step - 1) * self._rounds_up, step), start + step, self._planner.now + 1)
        free, others = self._free, ~nodes
        for at in range(self._cut(start if start > self._planner.now else 0), self._cut(end)):
            free[at] &= others

    def _cut(self, time: Time) -> int:
        at: int = bisect_right(self._times, time) - 1
        if self._times[at] == time:
            return at
        self._times.insert(at + 1, time)
        self._free.insert(at + 1, self._free[at])
        return at + 1


def enough(group: Group, nodes: int) -> bool:
    """Could these nodes hold one of the group's jobs, by their number?"""
    return nodes != 0 and (group.fewest == 1 or nodes.bit_count() >= group.fewest)
