"""Makes room for a job that must start at a given time."""

from collections.abc import Callable, Iterator
from itertools import chain, combinations, islice

from scheduler.engine.clock import TICK, snap
from scheduler.engine.request import Request
from scheduler.policies.agenda import Agenda
from scheduler.policies.slots import Slot

# Finding the fewest victims is set cover, so the search is exact only for this many sets.
EXACT_SETS = 300


def interruptible(slot: Slot, start: float, now: float) -> bool:
    """Can the slot be made to end by `start`? Not once its state is being saved."""
    saving = slot.ending == "suspend" and slot.begun and slot.run_end <= now
    return slot.end > start and slot.job.spec.preemptible and not saving


def victim_sets(agenda: Agenda, job: Request, start: float, slots: list[Slot]) -> Iterator[tuple[Slot, ...]]:
    """Sets of `slots` without which the job fits: the smallest first, and the earlier listed first."""

    def frees(victims: tuple[Slot, ...]) -> Slot | None:
        calendar = agenda.calendar
        for victim in victims:
            calendar.cancel(victim)
        slot = calendar.exactly(job, start)
        for victim in victims:
            calendar.book(victim)
        return slot

    widest = frees(tuple(slots))
    if widest is None:
        return
    slots = [slot for slot in slots if slot.start < widest.end]
    sets = chain.from_iterable(combinations(slots, size) for size in range(1, len(slots) + 1))
    yield from filter(frees, islice(sets, EXACT_SETS))
    by_size = sorted(slots, key=lambda slot: -slot.job.millicores)
    yield min((_pruned(order, frees) for order in (slots, by_size)), key=len)


def _pruned(slots: list[Slot], frees: Callable[[tuple[Slot, ...]], Slot | None]) -> tuple[Slot, ...]:
    """Take slots in order until there is room, then give back each that was not needed."""
    size = next((size for size in range(1, len(slots)) if frees(tuple(slots[:size]))), len(slots))
    victims = tuple(slots[:size])
    for spared in reversed(victims):
        if frees(fewer := tuple(victim for victim in victims if victim is not spared)):
            victims = fewer
    return victims


def shortened(agenda: Agenda, slot: Slot, end: float) -> Slot | None:
    """What a victim keeps of its slot: a run that is suspended by `end`, or else stopped then, or nothing."""
    overheads, now = agenda.calendar.overheads, agenda.calendar.now
    if overheads.suspendable(slot.job) and slot.placement:
        run_end = snap(end - overheads.suspend(slot.job, slot.placement))
        worthwhile = snap(end - slot.run_start) >= overheads.threshold(slot.job, resuming=False)
        if worthwhile and max(now, slot.run_start + TICK) <= run_end and run_end <= slot.run_end:
            return slot.until(run_end, end, "suspend")
    # A job that is running may yet end in time, so it is not stopped before it has to be.
    return slot.until(end, end, "requeue") if slot.begun else None
