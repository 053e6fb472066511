"""Why a job gets no slot: for now, or ever."""

from typing import Final

from scheduler.engine.clock import TICK
from scheduler.engine.request import Request
from scheduler.engine.resources import CORES, GPUS, MEMORY
from scheduler.model import units
from scheduler.model.settings import Settings
from scheduler.policies import placement as orders
from scheduler.policies.calendar import Calendar
from scheduler.policies.closures import WEEK
from scheduler.policies.fitting import Fitter
from scheduler.policies.holdings import Holdings
from scheduler.policies.sleep import Sleep
from scheduler.policies.slots import Slot

_SHORTAGES: Final = {CORES: "cores", GPUS: "gpus", MEMORY: "memory"}


class Obstacles:
    def __init__(
        self, calendar: Calendar, holdings: Holdings, fitter: Fitter, sleep: Sleep | None, settings: Settings
    ) -> None:
        self._calendar, self._holdings, self._fitter = calendar, holdings, fitter
        self._siting, self._sleep, self._settings = holdings.siting, sleep, settings
        # GPUs are the dearer thing to lack, so they are named even when cores are short too.
        self._resources = [GPUS, CORES, *range(MEMORY, len(holdings.totals))]
        self._refusals: dict[object, str | None] = {}

    def for_now(self, job: Request, own: Slot | None) -> tuple[str, float]:
        """The first test that a start now fails, and when the slot in its way starts."""
        holdings, siting, now = self._holdings, self._siting, self._calendar.now
        if own and own.transfer and own.transfer.end >= own.start:
            return "image", now
        if holdings.quotas and holdings.quotas.lasts(job, now, now + TICK, now) == now:
            return "limit", now
        shape = siting.shape(job)
        for at in self._resources:
            if shape.total[at] > holdings.totals[at].free:
                cause = holdings.crowded_out[job.shape] = _SHORTAGES.get(at, "resource")
                return cause, now
        nodes = shape.allowed & siting.nodes
        known = holdings.crowded_out.get(job.shape) == "fragmented"
        fits = None if known else siting.place(job, nodes, now, now + TICK, orders.first)
        if not fits:
            holdings.crowded_out[job.shape] = "fragmented"
            return "fragmented", now
        end = now + self._calendar.length(job)
        for _, _, closed, cause in holdings.closures.windows(job, now, end) if holdings.closures else ():
            nodes &= ~closed
            fits = siting.place(job, nodes, now, now + TICK, orders.first)
            if not fits:
                return cause, now
        slot = Slot(job, now, end, end, job.left_s, self._fitter.pstates[-1]).on(fits)
        return self._in_the_way(slot, nodes, own)

    def _in_the_way(self, slot: Slot, nodes: int, own: Slot | None) -> tuple[str, float]:
        """For a job that has room as it starts."""
        holdings, job, now, placement = self._holdings, slot.job, slot.start, slot.placement or ()
        end = min(slot.end, own.start) if own else slot.end
        time = holdings.counts_last(job, now, end)
        if cap := holdings.cap:
            thrifty = self._siting.place(job, nodes, now, now + TICK, self._siting.thrifty) or placement
            least = min(cap.microwatts(job, where, slot.pstate) for where in (placement, thrifty))
            capped = cap.profile.lasts(least, now, time)
            if capped == now:
                return "cap", now
            time = capped
        if time == end and not self._siting.place(job, nodes, now, end, orders.first):
            time = self._siting.hosts.lasts(placement, slot.nodes, now, end)
        if time < end:
            return "delay", time
        sent = holdings.repository and job.spec.image
        asleep = self._sleep and not self._siting.place(job, nodes & self._sleep.on, now, end, orders.first)
        if self._sleep and asleep and (own or not sent):
            # Its slot may be on nodes that are on, and come free sooner than others could wake.
            return "slot" if own and not own.nodes & ~self._sleep.on else "boot", now
        for kept in self._calendar.protected:
            if kept.start < end and kept.job is not job:
                return "delay", kept.start
        if sent:
            return "image", now
        if holdings.cap and not own:  # It would stay under the cap only on nodes that were not tried.
            return "cap", now
        return "draw" if self._settings.placement == "draw" else "slot", now

    def for_ever(self, job: Request) -> str | None:
        holdings, now = self._holdings, self._calendar.now
        if holdings.quotas and (reason := holdings.quotas.refusal(job, now)):
            return reason
        reason = self._on_empty(job, self._siting.nodes)
        if reason or not (holdings.closures and holdings.closures.standing):
            return reason
        length = self._calendar.length(job, self._fitter.pstates[-1]) + (
            self._sleep.longest if self._sleep else 0
        )
        length += holdings.repository.length(job) if holdings.repository and job.spec.image else 0
        # Standing reservations repeat each week, and the longest gaps begin where one ends.
        start = after = max([now, *(window[1] for window in holdings.closures.passing)])
        while start <= after + WEEK:
            if not self._on_empty(job, holdings.open_during(job, self._siting.nodes, start, start + length)):
                return None
            start = holdings.closures.reopening(start)
        return "standing reservations leave it no time that is long enough"

    def _on_empty(self, job: Request, nodes: int) -> str | None:
        siting, cap, tried = self._siting, self._holdings.cap, self._fitter.orders
        key = siting.shape(job), nodes, cap and job.peak_load(self._settings.gpu_load)
        if key not in self._refusals:
            by_chance = self._settings.placement in ("random", "draw")
            self._refusals[key] = None
            if not siting.alone(job, orders.first if by_chance else tried[0], nodes):
                self._refusals[key] = "no way was found to fit its tasks in a cluster, even an empty one"
            elif cap:
                found = filter(None, (siting.alone(job, order, nodes) for order in tried[by_chance:]))
                least = min(
                    cap.microwatts(job, where, rank) for where in found for rank in self._fitter.pstates
                )
                if least > cap.profile.size:
                    adds, room = units.power(least / 1e6), units.power(cap.profile.size / 1e6)
                    self._refusals[key] = f"would add {adds}, and the power cap leaves {room} above idle"
        return self._refusals[key]
