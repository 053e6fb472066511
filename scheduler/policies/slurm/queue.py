"""Slurm's queue: an entry for each eligible job and each partition that it names, in order."""

from bisect import bisect_left
from typing import Final

from scheduler.engine.clock import NEVER, Time
from scheduler.engine.recorder import NULL
from scheduler.engine.request import Request
from scheduler.model.slurm.notation import Tres
from scheduler.planner.readiness import Readiness
from scheduler.policies.slurm.fairshare import Share
from scheduler.policies.witness import Line

HIGHEST: Final = (1 << 32) - 1


class Domain:
    """Partitions that are linked by nodes in common."""

    def __init__(self, nodes: int) -> None:
        self.nodes = nodes
        self.dirty = False  # Something has happened since its last backfill pass.


class Tally:
    """Something that a pass counts the jobs of: a user, an association, an array."""

    def __init__(self) -> None:
        self._number = self._count = 0

    def count(self, number: int) -> int:
        return self._count if self._number == number else 0

    def add(self, number: int) -> int:
        """One more in the pass of this number. Returns how many there are then."""
        self._count = self.count(number) + 1
        self._number = number
        return self._count


class Partition:
    """The one with no name is for jobs whose queue is no partition of the site."""

    def __init__(self, name: str, nodes: int, tier: int) -> None:
        self.name, self.nodes, self.tier = name, nodes, tier
        self.domain = Domain(nodes)
        self.totals: Tres = {}
        self.least_loaded = False
        self.waiting = 0
        self.closed = 0  # The number of the last main pass that closed it.
        self.head: Entry | None = None  # The job that did.
        self.tested, self.slots = Tally(), Tally()


class Ends:
    """The planned ends of some running jobs, in order, and the nodes of each."""

    def __init__(self) -> None:
        self.times: list[Time] = []
        self._nodes: list[int] = []
        self._lone: list[int] = []  # The node of a job that has only one, else -1.

    def add(self, time: Time, nodes: int) -> None:
        at: int = bisect_left(self.times, time)
        self.times.insert(at, time)
        self._nodes.insert(at, nodes)
        self._lone.insert(at, -1 if nodes & (nodes - 1) else nodes.bit_length() - 1)

    def next_on(self, nodes: int, bits: bytes, at: int, step: int) -> int:
        """From `at` up or down, the first job on any of these nodes. `bits` are the same, quicker to test."""
        lone = self._lone
        while 0 <= at < len(lone):
            node = lone[at]
            if (
                self._nodes[at] & nodes
                if node < 0
                else node >> 3 < len(bits) and bits[node >> 3] >> (node & 7) & 1
            ):
                break
            at += step
        return at

    def remove(self, time: Time, nodes: int) -> None:
        at = self._nodes.index(nodes, bisect_left(self.times, time))
        del self.times[at], self._nodes[at], self._lone[at]


_NO_ENDS: Final = Ends()


class Total:
    """What the jobs under one limit hold together."""

    def __init__(self, most: float, reason: str, by_node: bool, by_minute: bool) -> None:
        self.most, self.reason, self.by_node, self.by_minute = most, reason, by_node, by_minute
        self.used = 0.0
        self.ends = 0.0  # Amounts times the minutes at which they are given back.
        self.nodes = 0  # A node that its jobs share counts once.
        self.holders: dict[int, int] = {}
        self.largest = 0.0  # Of the requests that it has met.
        self.groups: dict[Group, None] = {}  # Those that wait, and that it binds.


class Group:
    """Waiting jobs that differ only in when they came."""

    def __init__(self, key: tuple[object, ...], job: Request, partition: Partition, share: Share) -> None:
        self.key, self.job, self.shape, self.partition, self.share = key, job, job.shape, partition, share
        self.size = 0
        self.readiness: Readiness | None = None
        self.nodes = job.shape.nodes.mask & partition.nodes
        self.ends = _NO_ENDS  # Of the jobs that run on its nodes.
        self.fewest = 1  # Nodes that could hold it.
        self.length: Time = 0  # As Slurm plans it.
        self.form: tuple[object, ...] = ()  # Equal for groups that would get the same slot.
        self.level = 0  # It comes before all of a lower one.
        self.qos = ""
        self.reserves = True  # Whether it may hold back others.
        self.reserved = False  # Whether it is bound to a reservation.
        self.joint = 0  # Of a heterogeneous job: the nodes of its first part's partition.
        self.billing = 0.0
        self.factors: list[float] = []  # Those that never change, times their weights.
        self.fixed = 0.0
        self.tallies: list[tuple[Tally, int]] = []  # With the most that backfill tests of each.
        # Of limits.
        self.counts: list[tuple[Total, float]] = []
        self.checks: list[tuple[Total, float]] = []
        self.accruing: list[tuple[Total, bool]] = []
        self.stale = True
        self.held = ""  # Slurm's reason.
        # Of the passes.
        self.failed = 0  # The number of the last in which it was found unable to start.
        self.passed = 0  # The same, for the last in which it held back nobody.
        self.excuse = ""  # Why that was.
        # Of the record of causes.
        self.bucket = NULL
        self.cause = ""


class Array:
    def __init__(self, most: int) -> None:
        self.most = most  # 0 is no throttle.
        self.active = 0
        self.held: list[Request] = []
        self.next = 0  # The first of those that is still held.
        self.tested = Tally()


class Entry:
    def __init__(
        self, job: Request, group: Group, submitted: Time, eligible: Time, array: Array | None
    ) -> None:
        self.job, self.group, self.array, self.eligible = job, group, array, eligible
        self.order = ((submitted + NEVER) << 24) + job.index
        self.accrues: Time = NEVER  # Since when it gains age.
        self.age = self.fairshare = 0.0
        self.priority = 0
        self.key = 0  # The queue is sorted by this.
        self.gone = False
        self.siblings: list[Entry] = [self]  # All of its job's.
        self.slotted = 0  # The number of the last backfill pass that gave its job a slot.
        self.preempts: Time = 0  # Until then it waits for the jobs that it has preempted to leave.

    def rank(self, priority: int) -> None:
        self.priority = priority
        self.key = -(((self.group.level << 32) + priority) << 88) + self.order


def _key(entry: Entry) -> int:
    return entry.key


class Queue:
    def __init__(self, line: Line) -> None:
        self._line = line
        self.entries: list[Entry] = []
        self.members: dict[Request, Entry] = {}  # Each job's first.
        self.partitions = 0  # How many have entries.
        self.passes = 0
        self._keys: list[int] = []
        self._gone: list[Entry] = []

    def add(self, entry: Entry, now: Time) -> None:
        """Not during a pass."""
        at: int = bisect_left(self._keys, entry.key)
        self._keys.insert(at, entry.key)
        self.entries.insert(at, entry)
        self.members.setdefault(entry.job, entry)
        self._count(entry, 1)
        entries = self.entries
        if len(entries) == len(self.members):  # Each job has one entry, and none is gone.
            ahead, behind = (
                entries[at - 1].job if at else None,
                entries[at + 1].job if at + 1 < len(entries) else None,
            )
            self._line.insert(entry.job, ahead, behind, now)
        else:
            self._line.enter(entry.job)

    def record(self, now: Time) -> None:
        """Write down the order, if it has changed. A job in several partitions has its best place."""
        if self._line.stale:
            jobs = [entry.job for entry in self.entries if not entry.gone]
            self._line.update(jobs if len(jobs) == len(self.members) else list(dict.fromkeys(jobs)), now)

    def remove(self, job: Request) -> None:
        """Its entries stay in the list, as gone, until `tidy`."""
        for entry in self.members.pop(job).siblings:
            entry.gone = True
            self._gone.append(entry)
            self._count(entry, -1)

    def _count(self, entry: Entry, change: int) -> None:
        partition = entry.group.partition
        entry.group.size += change
        self.partitions -= bool(partition.waiting)
        partition.waiting += change
        self.partitions += bool(partition.waiting)

    def tidy(self) -> None:
        while self._gone:
            entry = self._gone.pop()
            at: int = bisect_left(self._keys, entry.key)
            while self.entries[at] is not entry:
                at += 1
            del self.entries[at], self._keys[at]

    def sort(self) -> bool:
        """After the keys have changed. Returns whether the order has."""
        keys = self._keys = [entry.key for entry in self.entries]
        for at in range(1, len(keys)):
            if keys[at] < keys[at - 1]:
                self.entries.sort(key=_key)
                self._keys = [entry.key for entry in self.entries]
                self._line.reorder()
                return True
        return False
