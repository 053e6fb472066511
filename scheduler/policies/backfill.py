"""The queue of best-effort jobs, and who may pass whom."""

from bisect import insort
from collections.abc import Callable
from math import inf
from operator import attrgetter
from typing import Any

from scheduler.engine.request import Request
from scheduler.model.settings import Settings
from scheduler.policies.agenda import Agenda
from scheduler.policies.images import Repository
from scheduler.policies.priority import Priority
from scheduler.policies.reasons import Reasons
from scheduler.policies.slots import Ask, Slot

Key = Callable[[Request], Any]
_CANDIDATES_BY: dict[str, Key] = {
    "best-fit": lambda job: -job.millicores,
    "shortest-first": attrgetter("left_s"),
}


class Backfill:
    """One pass serves every kind. They differ in how many blocked jobs get a slot, and in how long it holds.

    EASY only protects its slots until the next pass. The others book them, and the job leaves the queue.
    """

    def __init__(
        self, agenda: Agenda, settings: Settings, queues: dict[str, float], repository: Repository | None
    ) -> None:
        self._agenda = agenda
        self._calendar = calendar = agenda.calendar
        self._pulse = calendar.pulse
        self._repository = repository
        self.reasons = Reasons(agenda)
        self.priority = priority = Priority(settings) if settings.order == "weighted" else None
        keys: dict[str, Key] = {
            "submit": attrgetter("rank"),
            "latest": lambda job: -job.rank,
            "priority": lambda job: (-queues.get(job.spec.queue, 0), -job.spec.priority, job.rank),
            "shortest": attrgetter("limit_s", "rank"),
            "weighted": self._by_weight,
        }
        self._key = keys[settings.order]
        self._candidates_by = _CANDIDATES_BY.get(settings.backfill_order)
        self._counts_bypasses = bool(priority and settings.bypass_weight)
        kind = settings.backfill
        depths = {"off": 0, "greedy": 0, "aggressive": 1, "conservative": inf}
        self._depth: float = depths.get(kind, settings.reservations)
        self._blocking = kind == "off"
        self._protects = kind == "easy"
        self._named_hosts = settings.named_hosts
        self._ask = Ask(cut=settings.suspension != "none")
        self._ask_again = self._ask._replace(again=True)
        self._sleeps = settings.power_down_after is not None
        self._draws = settings.placement == "draw"
        # If only arrivals happen and they queue last, the jobs ahead of them are still blocked.
        self._incremental = calendar.counts_only and settings.order == "submit" and not self._blocking
        self.queue: list[Request] = []
        self.promised: dict[Request, Slot] = {}  # Booked for later, until their runs begin.
        self._tried = 0  # How many at the head of the queue are known to be blocked.
        self._shuffled = False  # Whether a job has joined the queue anywhere but at its end.

    def _by_weight(self, job: Request) -> tuple[float, int]:
        return -self.priority.of(job, self._calendar.now) if self.priority else 0.0, job.rank

    def add(self, job: Request) -> None:
        if self.promised:
            self.promised.pop(job, None)
        queue = self.queue
        if not queue or self.priority or self._key(queue[-1]) < self._key(job):
            queue.append(job)
        else:
            insort(queue, job, key=self._key)
            self._shuffled = True
            self.forget()

    def forget(self) -> None:
        """Something has changed that may unblock a job."""
        self._tried = 0
        if self._calendar.protected:
            self._calendar.unprotect()

    def sweep(self) -> None:
        if not self._incremental:
            self.forget()
        if self.promised:
            self._note_starts()
        if self.priority:
            self.queue.sort(key=self._key)
        ranked = self.queue.copy() if self._counts_bypasses else None
        heads = self._heads(self._tried)
        if heads < len(self.queue):
            (self._block if self._blocking else self._fill)(heads)
        self._tried, self._shuffled = len(self.queue), False
        if ranked and self.priority:
            waiting = set(self.queue)
            for place, job in enumerate(ranked):
                if job not in waiting and job not in self.promised:
                    for passed in waiting.intersection(ranked[:place]):
                        self.priority.bypasses[passed] += 1

    def _heads(self, at: int) -> int:
        """Start jobs in order until as many are blocked as may get a slot. Returns how many stay ahead."""
        calendar, queue = self._calendar, self.queue
        room = self._depth - len(self.promised) - len(calendar.protected)
        while at < len(queue) and (room > 0 or self._blocking):
            job = queue[at]
            self._pulse.beat()
            if not (calendar.cores.free or self._draws):
                if self._blocking:
                    self.reasons.find(job)
                    return at + 1
                # With no core free nobody can backfill, so there is nothing to protect the head from.
                if self._protects and not calendar.tries_all:
                    break
            if self._take(job):
                del queue[at]
                continue
            # A job over its user's limit is not eligible: it blocks nobody, and is promised nothing.
            if self.reasons.find(job) != "limit" or self._depth == inf:
                if self._blocking:
                    return at + 1
                if slot := calendar.later(job, self._ask):
                    room -= 1
                    if not self._protects:
                        self._agenda.add(slot)
                        self.promised[job] = slot
                        del queue[at]
                        continue
                    calendar.protect(slot)
            at += 1
        return at

    def _take(self, job: Request) -> bool:
        calendar = self._calendar
        if job.millicores > calendar.cores.free and not calendar.tries_all:
            return False
        slot = self._soonest(job)
        if slot:
            self._agenda.add(slot)
        return slot is not None

    def _soonest(self, job: Request) -> Slot | None:
        self._pulse.beat()
        if not (self._sleeps and self._blocking):
            return self._calendar.soonest(job, self._ask)
        # Without backfilling, no job passes one that only waits for its nodes to wake.
        key = self._key(job)
        ahead = [
            s.start for s in self._agenda.coming if s.job.kind == "best-effort" and self._key(s.job) < key
        ]
        return self._calendar.soonest(job, self._ask._replace(after=max(ahead, default=0.0)))

    def hasten(self) -> None:
        """After an end, a job that waits for nodes to wake may take those that have come free."""
        agenda = self._agenda
        booked = [s for s in agenda.coming if s.job.kind == "best-effort" and s.job not in self.promised]
        for old in sorted(booked, key=lambda slot: self._key(slot.job)):
            if not (old.transfer or old.moving):
                agenda.drop(old)
                new = self._soonest(old.job)
                agenda.add(new if new and new.start < old.start else old)

    def _fill(self, first: int) -> None:
        """Start whichever of the other jobs fit."""
        cores, queue, reasons = self._calendar.cores, self.queue, self.reasons
        eager, crowded_out = self._calendar.tries_all, self._calendar.crowded_out
        candidates = queue[first:]
        if self._candidates_by and cores.free:
            candidates.sort(key=self._candidates_by)
        for job in candidates:
            if job.shape is None and job.millicores > cores.free and not eager:
                if job.cause != "cores":
                    reasons.tell(job, "cores")
            elif cause := crowded_out.get(job.shape):
                if job.cause != cause:
                    reasons.tell(job, cause)
            # Once no core is free the pass is over, even for a job that would start only after a transfer.
            elif (cores.free or self._draws) and self._take(job):
                queue.remove(job)
            else:
                reasons.find(job)

    def _block(self, first: int) -> None:
        for at in range(len(self.queue) - 1, first - 1, -1):
            job = self.queue[at]
            if job.cause == "behind" and not (self._shuffled or self.priority or self._calendar.limits_users):
                break
            self.reasons.tell(job, "behind")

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
            self._pulse.beat()
            if not old.booked or old.begun or old.moving:
                continue
            if self._repository and self._repository.sending_for(old):
                continue
            if not (self._named_hosts or calendar.may_advance(old)):
                continue
            agenda.drop(old)
            soon = calendar.soonest(job, self._ask_again)
            new = soon or calendar.later(job, self._ask_again)
            if new is None or (new.start >= old.start and not self._named_hosts):
                soon, new = None, old
            agenda.add(new)
            self.promised[job] = new
            if soon:
                del self.promised[job]
