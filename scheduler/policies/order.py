"""The order of the queue: by tier, then by priority, then oldest first."""

from scheduler.engine.clock import Time
from scheduler.engine.request import Request


class QueueOrder:
    """First come, first served."""

    def __init__(self) -> None:
        self.counts_bypasses = False
        self.changes = False  # Whether jobs may change places as they wait.

    def enter(self, job: Request) -> None:
        """The job is about to join the queue."""

    def tier(self, job: Request) -> float:
        return 0.0

    def priority(self, job: Request, now: Time) -> float:
        return 0.0

    def standing(self, job: Request) -> float:
        """For the record, while the order never `changes`: sorts jobs as `priority` does at any time."""
        return self.priority(job, 0)

    def group(self, job: Request) -> object:
        """Jobs for which this is equal never change places while they wait."""
        return None

    def bypassed(self, job: Request) -> None:
        """With `counts_bypasses`: a job behind it has started."""


class Latest(QueueOrder):
    def priority(self, job: Request, now: Time) -> float:
        return float(job.rank)


class Shortest(QueueOrder):
    def priority(self, job: Request, now: Time) -> float:
        return -float(job.limit)


class ByPriority(QueueOrder):
    def __init__(self, queues: dict[str, float]) -> None:
        super().__init__()
        self._queues = queues

    def tier(self, job: Request) -> float:
        return self._queues.get(job.spec.queue, 0.0)

    def priority(self, job: Request, now: Time) -> float:
        return job.spec.priority
