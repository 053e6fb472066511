"""The slots in the plan, and the actions that they call for as their times come."""

from collections.abc import Iterator
from heapq import heappop, heappush

from scheduler.engine.actions import Action, Copy, Requeue, Start, Suspend
from scheduler.engine.clock import NEVER, snap
from scheduler.engine.masks import nodes_of
from scheduler.engine.request import Request
from scheduler.policies.calendar import Calendar
from scheduler.policies.slots import Slot

Entry = tuple[float, int, Slot]


class Agenda:
    def __init__(self, calendar: Calendar, overruns: bool) -> None:
        self.calendar = calendar
        self.slots: dict[Request, list[Slot]] = {}  # In time order. Only a deadline job has more than one.
        self.coming: dict[Slot, None] = {}  # Those that have not begun.
        self._overruns = overruns
        self._bookings = 0
        self._opens: list[Entry] = []
        self._closes: list[Entry] = []
        self._limits: list[Entry] = []
        self._journal: list[Slot] = []
        self._trials = 0

    def add(self, slot: Slot) -> None:
        self.calendar.book(slot)
        self._bookings += 1
        slot.booked = number = self._bookings
        if chain := self.slots.get(slot.job):
            chain.append(slot)
            chain.sort(key=lambda each: each.start)
        else:
            self.slots[slot.job] = [slot]
        if not slot.begun:
            self.coming[slot] = None
            time = snap(slot.start - slot.move_s) if slot.move_s and not slot.moving else slot.start
            heappush(self._opens, (time, number, slot))
        if slot.ending != "limit":
            heappush(self._closes, (slot.run_end, number, slot))
        elif self._overruns and slot.job.spec.limit_s:
            heappush(self._limits, (slot.run_end, number, slot))
        if self._trials:
            self._journal.append(slot)

    def drop(self, slot: Slot) -> None:
        self.calendar.cancel(slot)
        slot.booked = 0
        chain = self.slots[slot.job]
        chain.remove(slot)
        if not chain:
            del self.slots[slot.job]
        if not slot.begun:
            del self.coming[slot]
        if self._trials:
            self._journal.append(slot)

    def begin(self) -> int:
        """Start a trial of changes. Pass the mark to `keep` or `undo`."""
        self._trials += 1
        return len(self._journal)

    def keep(self) -> None:
        self._trials -= 1
        if not self._trials:
            self._journal.clear()

    def undo(self, mark: int) -> None:
        trials, self._trials = self._trials, 0
        while len(self._journal) > mark:
            slot = self._journal.pop()
            (self.drop if slot.booked else self.add)(slot)
        self._trials = trials - 1

    def next_time(self) -> float:
        time = NEVER
        for heap in (self._opens, self._closes, self._limits):
            while heap and heap[0][1] != heap[0][2].booked:
                heappop(heap)
            if heap and heap[0][0] < time:
                time = heap[0][0]
        return time

    def overdue(self, now: float) -> list[Slot]:
        """The slots whose jobs have reached their limit and are still running."""
        return [slot for slot in _due(self._limits, now) if slot.job.status == "run"]

    def extend(self, slot: Slot, now: float) -> None:
        """Assume that an overrunning job needs as long again as it has had."""
        extra = now - slot.run_start
        self.drop(slot)
        self.add(slot.until(snap(slot.run_end + extra), snap(slot.end + extra), slot.ending))

    def close(self, now: float, freed: list[Request]) -> Iterator[Action]:
        """Suspend or evict the jobs whose time is up. Those that leave at once go into `freed`."""
        for slot in _due(self._closes, now):
            job = slot.job
            if slot.ending == "suspend" and job.status == "run":
                yield Suspend(job, slot.end - slot.run_end)
            elif slot.end > now:  # It finished in time after all, and its shutdown may not.
                heappush(self._closes, (slot.end, slot.booked, slot))
            else:
                yield Requeue(job)
            if job.status in ("waiting", "over"):
                freed.append(job)

    def open(self, now: float) -> Iterator[Action]:
        opens = self._opens
        while opens and opens[0][0] <= now:
            _, number, slot = heappop(opens)
            if number != slot.booked:
                continue
            if slot.move_s is not None and not slot.moving:
                slot.moving = True
                slot.job.home = slot.placement
                yield Copy(slot.job, "migrate", nodes_of(slot.nodes), slot.move_s)
                heappush(opens, (slot.start, number, slot))
                continue
            slot.begun = True
            del self.coming[slot]
            shutdown_s = self.calendar.overheads.shutdown(slot.job)
            yield Start(slot.job, None, slot.pstate, slot.run_start - slot.start, shutdown_s, slot.placement)


def _due(heap: list[Entry], now: float) -> Iterator[Slot]:
    while heap and heap[0][0] <= now:
        _, number, slot = heappop(heap)
        if number == slot.booked:
            yield slot
