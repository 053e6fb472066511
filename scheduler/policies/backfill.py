"""The queue of best-effort jobs, and who may pass whom."""

from bisect import insort
from collections.abc import Callable
from math import inf

from scheduler.engine.request import Request
from scheduler.model.settings import Settings
from scheduler.policies.agenda import Agenda
from scheduler.policies.images import Repository
from scheduler.policies.slots import Slot

Key = Callable[[Request], tuple[float, ...] | int]


def queue_order(settings: Settings, queues: dict[str, float]) -> Key:
    keys: dict[str, Key] = {
        "submit": lambda job: job.rank,
        "latest": lambda job: -job.rank,
        "priority": lambda job: (-queues.get(job.queue, 0), -job.priority, job.rank),
        "shortest": lambda job: (job.limit_s, job.rank),
    }
    return keys[settings.order]


class Backfill:
    """One pass serves every kind. They differ in how many blocked jobs get a slot, and in how long it holds.

    EASY only protects its slots until the next pass. The others book them, and the job leaves the queue.
    """

    def __init__(self, agenda: Agenda, settings: Settings, key: Key, repository: Repository | None) -> None:
        self._agenda = agenda
        self._calendar = agenda.calendar
        self._key = key
        self._repository = repository
        kind = settings.backfill
        depths = {"off": 0, "greedy": 0, "aggressive": 1, "conservative": inf}
        self._depth = depths.get(kind, settings.reservations)
        self._blocking = kind == "off"
        self._protects = kind == "easy"
        self._named_hosts = settings.named_hosts
        self._cuts = settings.suspension != "none"
        self._draws = settings.placement == "draw"
        # If only arrivals happen and they queue last, the jobs ahead of them are still blocked.
        self._incremental = self._calendar.counts_only and settings.order == "submit" and not self._blocking
        self.queue: list[Request] = []
        self.promised: dict[Request, Slot] = {}  # Booked for later, until their runs begin.
        self._tried = 0  # How many at the head of the queue are known to be blocked.

    def add(self, job: Request) -> None:
        if self.promised:
            self.promised.pop(job, None)
        queue = self.queue
        if not queue or self._key(queue[-1]) < self._key(job):  # type: ignore[operator]
            queue.append(job)
        else:
            insort(queue, job, key=self._key)
            self.forget()

    def forget(self) -> None:
        """Something has changed that may unblock a job."""
        self._tried = 0
        self._calendar.unprotect()

    def sweep(self) -> None:
        if not self._incremental:
            self.forget()
        calendar, agenda, queue = self._calendar, self._agenda, self.queue
        cores, tries_all = calendar.cores, calendar.tries_all
        if self.promised:
            self._note_starts()
        room = self._depth - len(self.promised) - len(calendar.protected)
        at = self._tried
        while at < len(queue):
            if not cores.free and not self._draws and (room <= 0 or (self._protects and not tries_all)):
                break
            job = queue[at]
            slot = (
                calendar.soonest(job, cut=self._cuts) if tries_all or job.millicores <= cores.free else None
            )
            if slot is None and room > 0 and (later := calendar.later(job, cut=self._cuts)):
                room -= 1
                if self._protects:
                    calendar.protect(later)
                else:
                    slot = self.promised[job] = later
            if slot:
                agenda.add(slot)
                del queue[at]
            elif self._blocking:
                break
            else:
                at += 1
        self._tried = at

    def _note_starts(self) -> None:
        now = self._calendar.now
        for job, slot in list(self.promised.items()):
            if not slot.booked or (slot.begun and slot.run_start <= now):
                del self.promised[job]

    def replan(self) -> None:
        """Move each promised job, in queue order, to its earliest slot while the others stay."""
        calendar, agenda = self._calendar, self._agenda
        for job in sorted(self.promised, key=self._key):
            old = self.promised[job]
            if (
                not old.booked
                or old.begun
                or old.moving
                or (self._repository and self._repository.sending_for(old))
            ):
                continue
            if not (self._named_hosts or calendar.may_advance(old)):
                continue
            agenda.drop(old)
            soon = calendar.soonest(job, cut=self._cuts, again=True)
            new = soon or calendar.later(job, cut=self._cuts, again=True)
            if new is None or (new.start >= old.start and not self._named_hosts):
                soon, new = None, old
            agenda.add(new)
            self.promised[job] = new
            if soon:
                del self.promised[job]
