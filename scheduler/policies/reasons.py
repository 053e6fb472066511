"""Tells the engine why each job waits, as the passes find out, and only when that changes."""

from scheduler.engine.actions import Wait
from scheduler.engine.request import Request
from scheduler.policies.agenda import Agenda
from scheduler.policies.slots import Slot


class Reasons:
    def __init__(self, agenda: Agenda) -> None:
        self._agenda = agenda
        self._calendar = agenda.calendar
        self.told: list[Wait] = []
        self._starters: dict[float, Request] = {}

    def tell(self, job: Request, cause: str, by: Request | None = None) -> None:
        if job.cause != cause or job.blocker is not by:
            job.cause, job.blocker = cause, by
            self.told.append(Wait(job, cause, by))

    def find(self, job: Request, own: Slot | None = None) -> str:
        """Tell why the job cannot start now, short of its `own` slot."""
        cause, time = self._calendar.obstacle(job, own)
        by = self._starter(time) if cause == "delay" else None
        self.tell(job, "slot" if cause == "delay" and by in (None, job) else cause, None if by is job else by)
        return cause

    def _starter(self, time: float) -> Request | None:
        """The job whose slot starts then."""
        for slot in self._calendar.protected:
            if slot.start == time:
                return slot.job
        known = self._starters.get(time)
        if known is None or not any(slot.start == time for slot in self._agenda.slots.get(known, ())):
            self._starters = {slot.start: slot.job for slot in reversed(self._agenda.coming)}
        return self._starters.get(time)
