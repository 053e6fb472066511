"""The plan's free time. This one counts cores, which is exact where any core serves any job."""

from scheduler.engine.clock import NEVER, TICK, snap
from scheduler.engine.cluster import ClusterState
from scheduler.engine.request import Request
from scheduler.engine.resources import Shape
from scheduler.model.settings import Settings
from scheduler.policies.overheads import Overheads
from scheduler.policies.profile import Profile
from scheduler.policies.slots import Ask, Rest, Slot


class Calendar:
    """Finds slots, and keeps those that are booked. `HostCalendar` does the same node by node."""

    def __init__(self, cluster: ClusterState, settings: Settings, cores: Profile) -> None:
        self.counts_only = True
        self.tries_all = False  # Whether a job is worth trying even when it needs more cores than are free.
        self.limits_users = False
        self.crowded_out: dict[Shape | None, str] = {}  # Shapes that are not worth trying now, and why.
        self.cores = cores
        self.overheads = Overheads(settings)
        self.now = 0.0
        self.protected: list[Slot] = []
        self.pulse = cluster.pulse
        self._pace = cluster.pace
        self._pstate = settings.pstate
        self._plain = not (settings.pstate or self.overheads.shuts_down or cluster.pace.scales)

    def advance(self, now: float) -> None:
        self.now = now
        self.cores.advance(now)

    def refusal(self, job: Request) -> str | None:
        """Why a job that fits the site can never get a slot here."""
        return None

    def obstacle(self, job: Request, own: Slot | None) -> tuple[str, float]:
        """Why a job cannot start now, short of its `own` slot, and when the slot in its way starts."""
        if job.millicores > self.cores.free:
            return "cores", self.now
        end = snap(self.now + self.length(job))
        time = self.cores.lasts(job.millicores, self.now, end := min(end, own.start) if own else end)
        return "delay" if time < end else "slot", time

    def book(self, slot: Slot) -> None:
        self.cores.take(slot.start, slot.end, slot.job.millicores)

    def cancel(self, slot: Slot) -> None:
        self.cores.take(slot.start, slot.end, -slot.job.millicores)

    def protect(self, slot: Slot) -> None:
        """Keep a start possible without binding it to nodes, until `unprotect`."""
        self.protected.append(slot)
        self.book(slot)

    def unprotect(self) -> None:
        while self.protected:
            self.cancel(self.protected.pop())

    def soonest(self, job: Request, ask: Ask) -> Slot | None:
        """A slot that waits for no other job."""
        start = ask.after if ask.after > self.now else self.now
        end = snap(start + self.length(job))
        return self._slot(job, start, end) if self.cores.lasts(job.millicores, start, end) == end else None

    def later(self, job: Request, ask: Ask) -> Slot | None:
        """The earliest slot, for a job that has no `soonest` one."""
        length = self.length(job)
        start = self.cores.earliest(job.millicores, length, ask.after if ask.after > self.now else self.now)
        return None if start == NEVER else self._slot(job, start, snap(start + length))

    def exactly(self, job: Request, start: float) -> Slot | None:
        return self.soonest(job, Ask(start))

    def may_advance(self, slot: Slot) -> bool:
        """False only if a booked slot can start no earlier."""
        length = slot.end - slot.start
        return self.cores.earliest(slot.job.millicores, length, self.now, slot.start) < slot.start

    def rest_after(self, slot: Slot) -> Rest:
        """What a slot that is cut short leaves undone, at most."""
        if slot.ending != "suspend":
            return Rest(slot.left_s, slot.home and slot.placement)
        factor = self._pace.worst(slot.job.spec, slot.pstate)
        if factor == 1 and not slot.job.spec.reference_speed:
            return Rest(max(snap(slot.left_s - (slot.run_end - slot.run_start)), 0), slot.placement)
        # Rounding a run to whole seconds can stretch any part of it by half a second.
        done_s = (slot.run_end - slot.run_start - 0.5) / factor
        return Rest(max(snap(slot.left_s - max(done_s, 0)), 0), slot.placement)

    def run_time(self, job: Request, left_s: float, pstate: int) -> float:
        # Even a job of no length needs its cores for a moment.
        return self._pace.allowance(job.spec, left_s, pstate) or TICK

    def length(self, job: Request, pstate: int = 0) -> float:
        if self._plain and not pstate:
            return job.left_s or TICK
        return snap(self.run_time(job, job.left_s, pstate or self._pstate) + self.overheads.shutdown(job))

    def _slot(self, job: Request, start: float, end: float) -> Slot:
        run_end = end if self._plain else snap(end - self.overheads.shutdown(job))
        return Slot(job, start, run_end, end, job.left_s, self._pstate)
