"""What a workload's jobs ask for, as arrays. Unknown is NaN."""

from collections.abc import Sequence
from itertools import chain, compress
from operator import attrgetter

import numpy as np

from scheduler.energy.ranges import Flags, Floats, Ints, starts, sums
from scheduler.model.workload import Job, Tasks


def _numbers(records: Sequence[Job | Tasks], field: str) -> Floats:
    values = list(map(attrgetter(field), records))
    # Most optional fields are never set, and None is slow to convert.
    if values and values[0] is None and values.count(None) == len(values):
        return np.full(len(values), np.nan)
    return np.fromiter(values, np.float64, len(values))


class Requests:
    def __init__(self, jobs: Sequence[Job]) -> None:
        self.jobs = jobs
        self.submit_s = _numbers(jobs, "submit_s")
        self.limit_s = _numbers(jobs, "limit_s")
        self.start_s = _numbers(jobs, "start_s")
        self.deadline_s = _numbers(jobs, "deadline_s")
        self.immediate = self.flags("immediate")
        # The groups of tasks of all jobs, in order.
        tasks = list(map(attrgetter("tasks"), jobs))
        self.groups: list[Tasks] = list(chain.from_iterable(tasks))
        self.group_counts: Ints = np.fromiter(map(len, tasks), np.int64, len(jobs))
        self.first_group = starts(self.group_counts)
        self.owner: Ints = np.repeat(np.arange(len(jobs)), self.group_counts)
        self.count, self.cores, self.memory_mb, self.gpus = (
            _numbers(self.groups, field) for field in ("count", "cores", "memory_mb", "gpus")
        )

    def numbers(self, field: str) -> Floats:
        return _numbers(self.jobs, field)

    def flags(self, field: str) -> Flags:
        """Whether each job has that field set."""
        flags = np.zeros(len(self.jobs), dtype=bool)
        flags[self.having(field)] = True
        return flags

    def having(self, field: str) -> list[int]:
        return list(compress(range(len(self.jobs)), map(attrgetter(field), self.jobs)))

    def groups_having(self, field: str) -> list[int]:
        return list(compress(range(len(self.groups)), map(attrgetter(field), self.groups)))

    def total(self, of_a_task: Floats) -> Floats:
        """An amount for one task of each group, summed for each job."""
        return sums(self.owner, self.count * of_a_task, len(self.jobs))
