"""Answers, on arrival, the jobs that need a promise: immediate, advance-reservation and deadline."""

from scheduler.engine.clock import TICK, snap
from scheduler.engine.request import Request
from scheduler.model import units
from scheduler.model.settings import Settings
from scheduler.policies.agenda import Agenda
from scheduler.policies.backfill import Backfill
from scheduler.policies.preemption import interruptible, shortened, victim_sets
from scheduler.policies.slots import Ask, Slot

EXEMPT_AFTER_S = 7 * 86_400  # A job that arrived this long before a reservation is not pushed aside.
TIGHT = 2  # A deadline within this many durations may move other deadline jobs.


class Admission:
    """Each method books the job and returns None, or changes nothing and returns the reason."""

    def __init__(self, agenda: Agenda, backfill: Backfill, settings: Settings) -> None:
        self._agenda = agenda
        self._calendar = agenda.calendar
        self._backfill = backfill
        self._settings = settings
        self.has_deadlines = False

    def answer(self, job: Request) -> str | None:
        self.has_deadlines |= job.kind == "deadline"
        return {"immediate": self._immediate, "reservation": self._reservation}.get(job.kind, self._deadline)(
            job
        )

    def _immediate(self, job: Request) -> str | None:
        slot = self._calendar.soonest(job, Ask())
        if slot is None:
            return "it had to start at once, and there was no room for its whole duration"
        self._agenda.add(slot)
        return None

    def _reservation(self, job: Request) -> str | None:
        start, now = job.fixed_start, self._calendar.now
        if self._settings.admission == "no-reservations":
            return "advance reservations are not admitted"
        if start < max(now, snap(job.spec.earliest_s or 0)):
            return f"its fixed start, {units.duration(start)}, is before it was ready"
        if slot := self._calendar.exactly(job, start):
            self._agenda.add(slot)
            return None
        if self._settings.preemption != "none":
            young = [
                s
                for s in self._in_the_way("best-effort", start)
                if start - s.job.spec.submit_s < EXEMPT_AFTER_S
            ]
            young.sort(key=lambda slot: (-slot.job.spec.submit_s, -slot.job.index))
            for victims in victim_sets(self._agenda, job, start, young):
                mark = self._agenda.begin()
                if self._push_aside(job, start, victims):
                    self._agenda.keep()
                    for victim in victims:
                        if victim.job not in self._agenda.slots:
                            self._backfill.add(victim.job)
                        elif victim.job in self._backfill.promised:
                            self._backfill.promised[victim.job] = self._agenda.slots[victim.job][0]
                    return None
                self._agenda.undo(mark)
        also = (
            ", or no time to send its image" if job.spec.image and self._settings.transfer != "none" else ""
        )
        return f"there was no room for its reserved time{also}"

    def _in_the_way(self, kind: str, start: float) -> list[Slot]:
        chains = (chain for job, chain in self._agenda.slots.items() if job.kind == kind)
        now = self._calendar.now
        firsts = (next((slot for slot in chain if slot.end > start), None) for chain in chains)
        return [slot for slot in firsts if slot and interruptible(slot, start, now)]

    def _push_aside(self, job: Request, start: float, victims: tuple[Slot, ...]) -> Slot | None:
        agenda = self._agenda
        for victim in victims:
            for slot in [slot for slot in agenda.slots[victim.job] if slot.start >= victim.start]:
                agenda.drop(slot)
            if kept := shortened(agenda, victim, start):
                agenda.add(kept)
        if found := self._calendar.exactly(job, start):
            agenda.add(found)
        return found

    def _deadline(self, job: Request) -> str | None:
        after = max(self._calendar.now, job.earliest)
        moves = self._settings.preemption == "deadlines"
        tight = job.deadline - after <= TIGHT * job.limit_s
        slot = self._in_time(job)
        if moves and tight and not (slot and slot.start == after) and self._displace(job, after):
            return None
        if slot:
            self._agenda.add(slot)
        elif not (moves and self._reshuffle(job, after)):
            return f"it could not end by its deadline, {units.duration(job.deadline)}"
        return None

    def _in_time(self, job: Request) -> Slot | None:
        """The earliest unbroken slot for what the job's booked slots leave undone, if it is in time."""
        ask = Ask(job.earliest)
        for slot in self._agenda.slots.get(job, ()):
            ask = Ask(slot.end, self._calendar.rest_after(slot))
        found = self._calendar.soonest(job, ask) or self._calendar.later(job, ask)
        return found if found and found.run_end <= job.deadline + TICK / 2 else None

    def _displace(self, job: Request, start: float) -> bool:
        """Start at once by moving deadline jobs that can still end in time, those with least slack first."""
        others = sorted(self._in_the_way("deadline", start), key=lambda slot: _slack(slot.job, start))
        for victims in victim_sets(self._agenda, job, start, [slot for slot in others if not slot.moving]):
            mark = self._agenda.begin()
            slot = self._push_aside(job, start, victims)
            if slot and slot.run_end <= job.deadline and self._book_all([v.job for v in victims]):
                self._agenda.keep()
                return True
            self._agenda.undo(mark)
        return False

    def _reshuffle(self, job: Request, after: float) -> bool:
        """Place every deadline run that has not begun again, with the newcomer, tightest first."""
        mark = self._agenda.begin()
        waiting = self._waiting()
        for slot in waiting:
            self._agenda.drop(slot)
        jobs = dict.fromkeys([*(slot.job for slot in waiting), job])
        if self._book_all(sorted(jobs, key=lambda other: _slack(other, after))):
            self._agenda.keep()
            return True
        self._agenda.undo(mark)
        return False

    def _book_all(self, jobs: list[Request]) -> bool:
        for job in jobs:
            if not (slot := self._in_time(job)):
                return False
            self._agenda.add(slot)
        return True

    def _waiting(self) -> list[Slot]:
        return [slot for slot in self._agenda.coming if slot.job.kind == "deadline" and not slot.moving]

    def pull_forward(self) -> None:
        """After an early end, bring waiting deadline jobs forward, tightest first."""
        last = [slot for slot in self._waiting() if slot is self._agenda.slots[slot.job][-1]]
        for old in sorted(last, key=lambda slot: _slack(slot.job, self._calendar.now)):
            self._agenda.drop(old)
            new = self._in_time(old.job)
            self._agenda.add(new if new and new.run_end < old.run_end else old)


def _slack(job: Request, time: float) -> tuple[float, int]:
    return (job.deadline - time) / (job.left_s or TICK), job.rank
