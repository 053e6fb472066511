"""Tries one start time for one job, node by node."""

from dataclasses import dataclass

from scheduler.engine.clock import TICK, snap
from scheduler.engine.packing import Placement
from scheduler.engine.request import Request
from scheduler.model.settings import Settings
from scheduler.policies import placement as orders
from scheduler.policies.calendar import Calendar
from scheduler.policies.holdings import Holdings
from scheduler.policies.images import Delivery
from scheduler.policies.sleep import Tiers, ready_by
from scheduler.policies.slots import Slot


@dataclass(slots=True)
class Search:
    """What stays the same while start times are tried for one job."""

    job: Request
    left_s: float
    home: Placement | None
    nodes: int
    shortest_s: float | None  # The shortest cut slot that will do; None if it must be unbroken.
    awake: Tiers
    arrival: float  # From when its image, or its saved state, could be on any node.
    delivery: Delivery | None


class Fitter:
    def __init__(self, calendar: Calendar, holdings: Holdings, settings: Settings, ranks: int) -> None:
        self._calendar, self._overheads = calendar, calendar.overheads
        self._holdings, self._siting, self._cap = holdings, holdings.siting, holdings.cap
        self._moves_freely = settings.migration == "yes-notransfer"
        slowest = ranks if self._cap and settings.at_cap == "slow" else 0
        self.pstates = range(settings.pstate, max(slowest, settings.pstate + 1))
        # Under a cap, a job that draws too much where the order puts it may still fit on thriftier nodes.
        self.orders = [self._siting.order, self._siting.thrifty] if self._cap else [self._siting.order]

    def at(self, search: Search, start: float, awake: int) -> Slot | None:
        job, home, overheads = search.job, search.home, self._overheads
        nodes = search.nodes & awake
        if start < search.arrival:
            nodes &= search.delivery.cached if search.delivery else 0
        resume_s = max(overheads.resume_estimate(job), overheads.resume(job, home)) if home else 0
        for pstate in self.pstates:
            run_s = self._calendar.run_time(job, search.left_s, pstate)
            end = snap(start + resume_s + run_s + overheads.shutdown(job))
            needed = end if search.shortest_s is None else start + TICK
            if self._holdings.counts_last(job, start, needed) < needed:
                continue
            slot = None
            # Where moving is free, the old hosts get no preference.
            if home and not self._moves_freely and not any(share.nodes & ~awake for share in home):
                slot = self._lay_out(search, home, start, end, pstate)
            if nodes and (slot is None or slot.ending != "limit"):
                moved = self._anywhere(search, nodes, start, end, pstate)
                if moved and (slot is None or moved.end > slot.end or moved.ending == "limit"):
                    slot = moved
            if slot:
                return slot
        return None

    def _anywhere(self, search: Search, nodes: int, start: float, end: float, pstate: int) -> Slot | None:
        nodes = self._holdings.open_during(search.job, nodes, start, end)
        # A slot that may be cut needs room only as it starts. Haizea's order alone weighs what follows.
        windows = [end] if search.shortest_s is None else [end, start + TICK]
        for order in self.orders:
            for until in windows[-1:] if order is orders.greedy else windows:
                placement = self._siting.place(search.job, nodes, start, until, order)
                slot = self._lay_out(search, placement, start, end, pstate) if placement else None
                if placement and not slot and self._calendar.protected:
                    placement = self._beside_protected(search.job, nodes, start, until, order)
                    slot = self._lay_out(search, placement, start, end, pstate) if placement else None
                if slot:
                    if search.delivery and self._holdings.repository:
                        self._holdings.repository.attach(slot, search.delivery)
                    return slot
        return None

    def _beside_protected(
        self, job: Request, nodes: int, start: float, end: float, order: orders.Order
    ) -> Placement | None:
        """Where its first choice would delay a protected job, it may still fit in what those leave over."""
        hosts = self._siting.hosts
        for kept in self._calendar.protected:
            hosts.book(kept)
        placement = self._siting.place(job, nodes, start, end, order)
        for kept in self._calendar.protected:
            hosts.cancel(kept)
        return placement

    def _lay_out(
        self, search: Search, placement: Placement, start: float, asked: float, pstate: int
    ) -> Slot | None:
        """Fit resume, run and ending into the time for which a placement has room."""
        job, overheads, end = search.job, self._overheads, asked
        slot = Slot(job, start, end, end, search.left_s, pstate).on(placement)
        slot.home = search.home
        if search.shortest_s is not None or search.home:
            end = self._siting.hosts.lasts(placement, slot.nodes, start, end)
            end = self._holdings.counts_last(job, start, end)
        if self._cap:
            slot.microwatts = self._cap.microwatts(job, placement, pstate)
            end = self._cap.profile.lasts(slot.microwatts, start, end)
        shutdown_s = overheads.shutdown(job)
        if end < asked and (
            search.shortest_s is None or snap(end - start) < search.shortest_s or asked - end < shutdown_s
        ):
            return None
        if slot.home:
            if self._holdings.open_during(job, slot.nodes, start, end) != slot.nodes:
                return None
            slot.run_start = snap(start + overheads.resume(job, placement))
            slot.move_s = overheads.migration(job, slot.home, placement)
        slot.run_end = snap(slot.run_start + self._calendar.run_time(job, search.left_s, pstate))
        slot.end = snap(slot.run_end + shutdown_s)
        if slot.end > end:
            slot.run_end, slot.end = snap(end - overheads.suspend(job, placement)), end
            slot.ending = "suspend"
            if search.shortest_s is None or slot.run_end <= slot.run_start:
                return None
        return slot if self._spares(slot, search.awake) else None

    def _spares(self, slot: Slot, awake: Tiers) -> bool:
        """Can every protected job still start on time, on whichever nodes?"""
        protected = self._calendar.protected
        if not any(p.nodes & slot.nodes and p.start < slot.end and p.end > slot.start for p in protected):
            return True
        hosts, trial = self._siting.hosts, [slot]
        hosts.book(slot)
        for kept in protected:
            job, placement = kept.job, kept.placement
            if hosts.lasts(placement or (), kept.nodes, kept.start, kept.end) < kept.end:
                nodes = 0 if kept.home else self._siting.open_to(job) & ready_by(awake, kept.start)
                nodes = self._holdings.open_during(job, nodes, kept.start, kept.end)
                placement = self._siting.place(job, nodes, kept.start, kept.end, self.orders[0])
            if not placement or (
                self._cap and self._cap.microwatts(job, placement, kept.pstate) > kept.microwatts
            ):
                break
            trial.append(
                kept
                if placement is kept.placement
                else kept.until(kept.run_end, kept.end, kept.ending).on(placement)
            )
            hosts.book(trial[-1])
        for booked in trial:
            hosts.cancel(booked)
        if len(trial) <= len(protected):
            return False
        protected[:] = trial[1:]
        return True
