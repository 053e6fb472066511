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
        # The planner's ends have it, and Slurm's do not.
        self._kill_wait = ticks(scenario.settings.kill_wait)
        self._times: list[Time] = []  # From each of these, the nodes beside it are unclaimed.
        self._free: list[int] = []
        self._releases: list[Time] = []  # The ends of the claims, in order.
        # Claims only add up, so like jobs need not look back.
        self._earliest: dict[tuple[object, ...], Time] = {}
        self._tried: dict[tuple[tuple[object, ...], int], tuple[Time, int]] = {}  # Answers of `_will_run`.
        self.start: Time = 0  # Of the latest slot.
        self.expected: Time = 0  # The same, before it was rounded to bf_resolution.

    def clear(self) -> None:
        self._times, self._free = [0], [self._planner.layout.everywhere]
        self._releases.clear()
        self.started()

    def started(self) -> None:
        """The running jobs have changed."""
        self._earliest.clear()
        self._tried.clear()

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
        planner, readiness = self._planner, group.readiness
        assert readiness is not None
        now, query = planner.now, planner.query(group.job) if planner.constraints else None
        start = self._earliest.get(group.form, now)
        window = _Window(self._times, self._free, group)
        while start <= now + self._window:
            nodes, later = window.unclaimed(start), self._release_after(start)
            if not enough(group, nodes & self._ready(group, later)):
                start = self._next_chance(group, window)
                continue
            if query is not None:
                opened, later = self._open(query, group, start, later)
                nodes &= opened
            if query is None or enough(group, nodes & self._ready(group, later)):
                if (key := (group.form, nodes)) not in self._tried:
                    self._tried[key] = self._will_run(group, nodes)
                time, chosen = self._tried[key]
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

    def _release_after(self, time: Time) -> Time:
        at: int = bisect_right(self._releases, time)
        return self._releases[at] if at < len(self._releases) else NEVER

    def _ready(self, group: Group, time: Time) -> int:
        assert group.readiness is not None
        return group.nodes if time == NEVER else group.readiness.by(time + self._kill_wait)

    def _next_chance(self, group: Group, window: "_Window") -> Time:
        """A later start is rid of more claims and more running jobs, so halving finds the first."""
        times, low, high = self._times, window.first + 1, window.split
        while low < high:
            middle = (low + high) // 2
            nodes = window.since(middle)
            if enough(group, nodes) and enough(
                group, nodes & self._ready(group, self._release_after(times[middle]))
            ):
                high = middle
            else:
                low = middle + 1
        return times[low] if low < len(times) else NEVER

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
        now, ends, running = self._planner.now, group.ends.times, group.ends
        if chosen := self._choose(group, nodes, now):
            return now, chosen
        every, width = self._ends.times, _FIRST_BATCH
        bits = nodes.to_bytes(nodes.bit_length() // 8 + 1, "little")
        at = running.next_on(nodes, bits, 0, 1)
        anchor = self._floor(max(ends[at], now), width) + width if at < len(ends) else NEVER
        while at < len(ends):
            beyond: int = max(at + 1, bisect_right(ends, anchor + width))
            last, at = running.next_on(nodes, bits, beyond - 1, -1), running.next_on(nodes, bits, beyond, 1)
            other: int = bisect_right(every, ends[last])
            # A batch whose last job is on other nodes takes in one more on these, however late that ends.
            if at < len(ends) and every[min(other, len(every) - 1)] <= anchor + width:
                last, at = at, running.next_on(nodes, bits, at + 1, 1)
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


class _Window:
    """The nodes that are unclaimed for a job's whole limit, as its start moves on. Records are read once."""

    def __init__(self, times: list[Time], free: list[int], group: Group) -> None:
        self._times, self._free, self._group = times, free, group
        self.first = self.split = self._end = 0
        self._before: list[int] = []  # Unclaimed over the last 1, 2, 3... records before `split`.
        self._after = 0  # Unclaimed from `split` to `_end`.

    def unclaimed(self, start: Time) -> int:
        free, group = self._free, self._group
        self.first = bisect_right(self._times, start) - 1
        end: int = max(self.first + 1, bisect_right(self._times, start + group.length - 1))
        if self.first >= self.split:
            self.split = self._end = at = end
            self._after = nodes = group.nodes
            self._before = before = []
            while at > self.first and (nodes := nodes & free[at - 1]):
                before.append(nodes)
                at -= 1
        while self._end < end:
            self._after &= free[self._end]
            self._end += 1
        return self.since(self.first)

    def since(self, record: int) -> int:
        """From a record before `split` to the window's end."""
        at = self.split - 1 - record
        return self._before[at] & self._after if at < len(self._before) else 0


def enough(group: Group, nodes: int) -> bool:
    """Could these nodes hold one of the group's jobs, by their number?"""
    return nodes != 0 and (group.fewest == 1 or nodes.bit_count() >= group.fewest)
