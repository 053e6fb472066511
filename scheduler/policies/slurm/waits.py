"""Records why jobs wait, as squeue would say it: once for a group, and only when that changes."""

from scheduler.engine.recorder import NULL
from scheduler.planner.planner import Planner
from scheduler.policies.slurm.limits import Limits
from scheduler.policies.slurm.queue import Entry, Group, Partition


class Reasons:
    def __init__(self, planner: Planner, limits: Limits) -> None:
        self._planner, self._recorder, self._limits = planner, planner.engine.recorder, limits
        self._fresh: list[Entry] = []  # No pass has been since they came.
        self._told = 0  # How many of those are recorded.
        self._causes: dict[Partition, str] = {}

    def enter(self, entry: Entry) -> None:
        if not entry.job.has_run:
            self._fresh.append(entry)

    def excuse(self, group: Group, cause: str) -> None:
        """Why the main scheduler passes the group over, if it does."""
        if group.excuse != cause:
            group.excuse = cause
            self._limits.touched[group] = None

    def lead(self, entry: Entry, cause: str) -> None:
        """The job is the first of its partition that lacks resources."""
        partition = entry.group.partition
        if partition.head is entry and self._causes[partition] == cause:
            return
        if partition.head is not entry:
            self.follow(partition)
        partition.head, self._causes[partition] = entry, cause
        if not entry.job.has_run:
            self._recorder.wait(entry.job, self._planner.now, cause)

    def follow(self, partition: Partition) -> None:
        """The partition's first job is no longer that."""
        head, partition.head = partition.head, None
        if head is not None:
            self._join(head)

    def _join(self, entry: Entry) -> None:
        if entry.gone or entry.job.has_run:
            return
        for sibling in entry.siblings:
            if sibling.group.partition.head is sibling:
                return
        group = entry.siblings[0].group
        self._update(group)
        self._recorder.wait_with(entry.job, self._planner.now, group.bucket)

    def _update(self, group: Group) -> None:
        cause = group.held if self._limits.holds(group) else group.excuse or "Priority"
        if cause != group.cause:
            group.cause = cause
            group.bucket = self._recorder.bucket_waits(group.bucket, self._planner.now, cause, None)

    def settle(self, passed: bool) -> None:
        """At the end of an instant, in which there may have been a pass."""
        if passed:
            for entry in self._fresh:
                self._join(entry)
            self._fresh.clear()
        for entry in self._fresh[self._told :]:
            self._recorder.wait(entry.job, self._planner.now, "None")
        self._told = len(self._fresh)
        if passed and self._limits.touched:  # As in squeue, a reason lasts until a scheduler looks.
            for group in self._limits.touched:
                if group.size and group.bucket != NULL:
                    self._update(group)
            self._limits.touched.clear()
