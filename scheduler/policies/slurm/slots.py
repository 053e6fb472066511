"""The plan of one backfill pass: whole nodes, claimed for the jobs that cannot start yet."""

from bisect import bisect_right, insort
from typing import Final

from scheduler.engine.clock import NEVER, SECOND, Time, ticks
from scheduler.engine.packing import nodes_in
from scheduler.model.slurm.config import Slurm
from scheduler.planner.allocation import Query
from scheduler.planner.planner import Planner
from scheduler.policies.slurm.queue import Ends, Group
from scheduler.policies.slurm.selection import BestFit

_FIRST_BATCH: Final = 30 * SECOND


class Slots:
    """Sets of nodes are masks."""

    def __init__(self, planner: Planner, config: Slurm, selector: BestFit, ends: Ends) -> None:
        self._planner, self._selector, self._ends = planner, selector, ends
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
        self._releases: list[Time] = []  # The ends of the claims, in order.
        self._earliest: dict[
            tuple[object, ...], Time
        ] = {}  # Claims only add up, so like jobs need not look back.
        self.start: Time = 0  # Of the latest slot.
        self.expected: Time = 0  # The same, before it was rounded to bf_resolution.

    def clear(self) -> None:
        self._times, self._free = [0], [self._planner.layout.everywhere]
        self._releases.clear()
        self.started()

    def started(self) -> None:
        """The running jobs have changed."""
        self._earliest.clear()

    def full(self) -> bool:
        """Slurm's table has a record for each stretch of time, and a pass ends when it can take no more."""
        return len(self._times) >= self._most_records

    def unclaimed(self, group: Group, nodes: int, start: Time) -> int:
        """Those of these nodes that a job could keep from then to its limit; or none, if they are too few."""
        times, free, end = self._times, self._free, start + group.length
        at: int = bisect_right(times, start) - 1
        while enough(group, nodes):
            if at == len(times) or times[at] >= end:
                return nodes
            nodes &= free[at]
            at += 1
        return 0

    def give(self, group: Group) -> int:
        """Claim the earliest slot for a job, if that begins within the window. Returns its nodes."""
        planner, readiness, releases = self._planner, group.readiness, self._releases
        assert readiness is not None
        now, query = planner.now, planner.query(group.job) if planner.constraints else None
        start = self._earliest.get(group.form, now)
        while start <= now + self._window:
            at: int = bisect_right(releases, start)
            nodes, later = group.nodes, releases[at] if at < len(releases) else NEVER
            if later != NEVER and (past := self._past_clash(group, start, 2 * later - now)) > start:
                start = past
                continue
            if query is not None:
                nodes, later = self._open(query, group, start, later)
            ready = nodes if later == NEVER else nodes & readiness.by(later + self._kill_wait)
            if self.unclaimed(group, ready, start):
                time, chosen = self._will_run(group, self.unclaimed(group, nodes, start))
                if time <= later and time <= now + self._window:
                    time = max(time, start)
                    if time == start or self._stays_free(query, group, chosen, time):
                        self._earliest[group.form] = start
                        self.expected = time
                        self.claim(chosen, time, time + group.length)
                        # The first part of a heterogeneous job holds what it can get.
                        if group.joint and (idle := chosen & group.joint & readiness.now()):
                            self.claim(idle, now, time)
                        return chosen
                    later = time
            start = later
        self._earliest[group.form] = NEVER
        return 0

    def _past_clash(self, group: Group, start: Time, by: Time) -> Time:
        """The next start worth trying, if even the nodes that have room by a later time are too few.

        It looks from the end backwards, so that one clash rules out all starts up to it.
        """
        assert group.readiness is not None
        times, free, releases = self._times, self._free, self._releases
        nodes = group.nodes & group.readiness.by(by + self._kill_wait)
        at: int = bisect_right(times, start + group.length - 1) - 1
        while enough(group, nodes := nodes & free[at]):
            if times[at] <= start:
                return start
            at -= 1
        return releases[min(bisect_right(releases, max(start, times[at])), bisect_right(releases, by) - 1)]

    def _stays_free(self, query: Query | None, group: Group, nodes: int, start: Time) -> bool:
        closed = query is not None and nodes & ~self._open(query, group, start, NEVER)[0]
        return not closed and self.unclaimed(group, nodes, start) == nodes

    def _open(self, query: Query, group: Group, start: Time, later: Time) -> tuple[int, Time]:
        """The nodes that no constraint closes, and when those or the claims next leave more."""
        query.retry = NEVER
        closed = self._planner.fitting.closed(query, start, start + group.length + self._kill_wait)
        return group.nodes & ~closed, min(later, query.retry)

    def _will_run(self, group: Group, nodes: int) -> tuple[Time, int]:
        """When and where the job fits, as the running jobs on these nodes are thought away batch by batch."""
        now, ends, holders = self._planner.now, group.ends.times, group.ends.nodes
        if chosen := self._choose(group, nodes, now):
            return now, chosen
        every, width = self._ends.times, _FIRST_BATCH
        at = _next_on(holders, nodes, 0)
        anchor = self._floor(max(ends[at], now), width) + width if at < len(ends) else NEVER
        while at < len(ends):
            last = max(at, bisect_right(ends, anchor + width) - 1)
            while not holders[last] & nodes:
                last -= 1
            at = _next_on(holders, nodes, last + 1)
            other: int = bisect_right(every, ends[last])
            # A batch whose last job is on other nodes takes in one more on these, however late that ends.
            if at < len(ends) and every[min(other, len(every) - 1)] <= anchor + width:
                last, at = at, _next_on(holders, nodes, at + 1)
                other = bisect_right(every, ends[last])
            if chosen := self._choose(group, nodes, time := max(ends[last], now + 1)):
                return time, chosen
            width += self._growth or width
            while other < len(every) and anchor + width < every[other]:
                short = every[other] - anchor - width
                width += -(-short // self._growth) * self._growth if self._growth else width
        # What is left are promises, and jobs past their limits.
        time = max(now + 1, self._planner.horizon - self._kill_wait)
        chosen = self._choose(group, nodes, time)
        return time if chosen else NEVER, chosen

    def _choose(self, group: Group, nodes: int, time: Time) -> int:
        """Among those of these nodes that have room by then."""
        planner, shape, readiness = self._planner, group.shape, group.readiness
        assert readiness is not None
        time += self._kill_wait if time > planner.now else 0
        nodes &= readiness.by(time)
        if not enough(group, nodes):
            return 0
        if shape.most == 1 and not group.joint:
            return self._selector.whole(nodes, shape.parts)
        offers = list(planner.timelines.offers(shape.nodes.zones, shape.part, time, time + 1, ~nodes, False))
        self._selector.least_loaded = group.partition.least_loaded
        return nodes_in(shape.packer.pack(self._selector.sorted(group.job, offers)) or [])

    def _floor(self, time: Time, step: Time) -> Time:
        return time - (time + self._epoch) % step

    def claim(self, nodes: int, start: Time, end: Time) -> None:
        step = self._resolution
        self.start = start = max(0, self._floor(start, step))
        end = max(self._floor(end + (step - 1) * self._rounds_up, step), start + step, self._planner.now + 1)
        insort(self._releases, end)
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


def _next_on(holders: list[int], nodes: int, at: int) -> int:
    while at < len(holders) and not holders[at] & nodes:
        at += 1
    return at
