"""The built-in policy for one cluster. The steps of an instant come in Haizea's order."""

from collections.abc import Collection, Iterator
from itertools import chain

from scheduler.engine.actions import Action, Plan, Reject, Reserve, Start, Timer
from scheduler.engine.clock import NEVER
from scheduler.engine.cluster import ClusterState
from scheduler.engine.events import Events
from scheduler.engine.request import Request
from scheduler.engine.resources import MILLI
from scheduler.model.settings import Settings
from scheduler.policies.admission import Admission
from scheduler.policies.agenda import Agenda
from scheduler.policies.backfill import Backfill
from scheduler.policies.calendar import Calendar
from scheduler.policies.closures import Closures
from scheduler.policies.commons import Commons
from scheduler.policies.holdings import Holdings
from scheduler.policies.host_calendar import HostCalendar
from scheduler.policies.incidents import Incidents
from scheduler.policies.profile import Profile
from scheduler.policies.shifting import Shifting
from scheduler.policies.sleep import Sleep


class Scheduler:
    def __init__(
        self,
        cluster: ClusterState,
        settings: Settings,
        nodes: int,
        queues: dict[str, float],
        commons: Commons,
    ) -> None:
        self.settings = settings
        scenario = cluster.scenario
        eventful = bool(settings.outages or settings.node_mtbf or settings.triggers)
        self._repository = commons.repository
        self._closures = closures = Closures(scenario) if eventful or settings.standing_reservations else None
        self._sleep = None if settings.power_down_after is None else Sleep(cluster, settings, nodes)
        self._shifting = None if settings.shift == "off" else Shifting(scenario)
        counting_will_do = (
            cluster.layout.pooled
            and nodes == cluster.layout.everywhere
            and (settings.placement, settings.preemption, settings.suspension) == ("first", "none", "none")
            and not (settings.named_hosts or settings.one_node or closures or self._sleep)
            and not (commons.repository or commons.cap or commons.quotas)
        )
        self.calendar = (
            Calendar(cluster, settings, Profile(scenario.inventory.cores * MILLI))
            if counting_will_do
            else HostCalendar(
                cluster, settings, Holdings(cluster, settings, nodes, commons, closures), self._sleep
            )
        )
        self._agenda = agenda = Agenda(self.calendar, overruns=settings.overrun == "allow")
        self._backfill = backfill = Backfill(agenda, settings, queues, commons.repository)
        self._admission = Admission(agenda, backfill, settings)
        self._incidents = (
            Incidents(cluster, settings, nodes, agenda, closures) if closures and eventful else None
        )
        self._triggers = self._incidents.triggers if self._incidents else None
        self._fair_share = backfill.priority.fair_share if backfill.priority else None
        self._in_turn = settings.named_hosts
        self._timer = self._awaited = NEVER
        self._stirred = False

    @property
    def waiting(self) -> int:
        return len(self._backfill.queue) + len(self._agenda.coming)

    def decide(self, events: Events, queue: Collection[Request], cluster: ClusterState) -> Plan:
        self.catch_up(events)
        return chain(self.close(events), self.plan(events))

    def catch_up(self, events: Events, stirred: bool = False) -> None:
        """Bring the plan to the present, and make it again around jobs that overrun."""
        now, agenda = events.now, self._agenda
        self.calendar.advance(now)
        if self._sleep:
            self._sleep.advance(now)
        self._stirred = True
        if not events.timer:
            return
        if overdue := agenda.overdue(now):
            self._backfill.forget()
            for slot in list(agenda.coming):
                agenda.drop(slot)
                self._backfill.add(slot.job)
            for slot in overdue:
                agenda.extend(slot, now)
        # A timer for a slot that has since moved is no reason for a pass, which could change the schedule.
        due = self._awaited <= now and not (overdue and self.settings.placement == "draw")
        self._stirred = (
            stirred or due or bool(events.arrived or events.ended or events.suspended or events.powered)
        )

    def close(self, events: Events) -> Iterator[Action]:
        """Take note of what has ended, and end what is due to."""
        now, backfill = events.now, self._backfill
        if events.ended or events.suspended:
            backfill.forget()
            self._note_ends(events)
        if events.timer:
            yield from self._close_slots(now)
        if self._repository:
            self._repository.close(now)
        for job in events.suspended:
            self._leave(job)
        if self._incidents and self._incidents.next_time <= now:
            backfill.forget()
            unplanned: list[Request] = []
            yield from self._incidents.strike(now, self._leave, unplanned)
            yield from self._enqueue(unplanned, now)
        if events.ended and not self._in_turn:
            self._replan()

    def _note_ends(self, events: Events) -> None:
        if not self._in_turn:
            for job in events.ended:
                self._leave(job)
            return
        # Haizea takes early ends in turn: the later ones still hold their hosts while the plan is made again.
        slots = [self._agenda.slots[job][0] for job in events.ended]
        for slot in sorted(slots, key=lambda slot: (slot.end > events.now, slot.run_end, slot.booked)):
            self._leave(slot.job)
            if slot.end > events.now:
                self._replan()

    def _replan(self) -> None:
        if self._sleep:
            self._backfill.hasten()
        if self._backfill.promised:
            self._backfill.replan()
        if self._admission.has_deadlines:
            self._admission.pull_forward()

    def _leave(self, job: Request) -> None:
        """The job is off its nodes. If it is not over and has no further slot, it queues again."""
        agenda = self._agenda
        slots = agenda.slots[job]
        if self._fair_share or self._triggers:
            self._note_change(job, -1)
        agenda.drop(slots[0])
        while slots and job.status == "over":
            agenda.drop(slots[0])
        if not slots and job.status != "over":
            self._backfill.add(job)

    def _note_change(self, job: Request, sign: int) -> None:
        if self._fair_share:
            self._fair_share.charge(job.spec, sign * job.millicores / MILLI, self.calendar.now)
        if self._triggers:
            self._triggers.note(job, self._agenda.slots[job][0].nodes, self.calendar.now)

    def _close_slots(self, now: float) -> Iterator[Action]:
        freed: list[Request] = []
        yield from self._agenda.close(now, freed)
        for job in freed:
            self._backfill.forget()
            self._leave(job)

    def plan(self, events: Events) -> Iterator[Action]:
        """Start what is due, answer the arrivals, and make one pass over the queue."""
        now, backfill, agenda = events.now, self._backfill, self._agenda
        if agenda.coming or self._repository:
            yield from self._open_slots(now)
        if events.arrived or self._shifting:
            yield from self._admit(events.arrived, now)
        if backfill.queue and self._stirred:
            backfill.sweep()
        if agenda.coming or self._repository:
            yield from self._open_slots(now)
            for slot in agenda.coming:
                if slot.job.home is None and slot.start > slot.job.earliest:
                    backfill.reasons.find(slot.job, slot)
        if told := backfill.reasons.told:
            yield from told
            told.clear()
        if self._sleep:
            busy = 0
            for slots in agenda.slots.values():
                busy |= slots[0].nodes if slots[0].begun else 0
            yield from self._sleep.rest(now, busy, [*agenda.coming, *self.calendar.protected])
        if self._triggers:
            self._triggers.update(now)
        self._awaited = time = (
            agenda.next_time() if self.calendar.counts_only and not self._shifting else self._next_time(now)
        )
        if time < NEVER and time != self._timer:
            self._timer = time
            yield Timer(time)

    def _admit(self, arrived: list[Request], now: float) -> Iterator[Action]:
        admitted = []
        for job in arrived:
            if reason := self.calendar.refusal(job):
                yield Reject(job, reason)
            elif job.kind != "best-effort":
                admitted.append(job)
            elif self._shifting:
                self._shifting.hold(job, now)
                self._backfill.reasons.tell(job, "shifted")
            else:
                self._backfill.add(job)
        if self._shifting:
            admitted += self._shifting.release(now)
        if admitted:
            yield from self._enqueue(admitted, now)

    def _enqueue(self, jobs: list[Request], now: float) -> Iterator[Action]:
        promised = []
        for job in jobs:
            if job.kind == "best-effort":
                self._backfill.add(job)
            else:
                promised.append(job)
        if not promised:
            return
        self._backfill.forget()
        for job in sorted(promised, key=lambda job: job.kind != "immediate"):
            if reason := self._admission.answer(job):
                yield Reject(job, reason)
            elif job.kind == "reservation" and job.fixed_start > now:
                yield Reserve(job, job.fixed_start)
            yield from self._close_slots(now)

    def _open_slots(self, now: float) -> Iterator[Action]:
        if self._repository:
            yield from self._repository.open(now)
        if self._sleep:
            yield from self._sleep.wake(now, self._agenda.coming)
        for action in self._agenda.open(now):
            yield action
            if (self._fair_share or self._triggers) and isinstance(action, Start):
                self._note_change(action.job, 1)

    def _next_time(self, now: float) -> float:
        parts = (self._repository, self._sleep, self._shifting, self._incidents)
        times = [self._agenda.next_time(), *(part.next_time for part in parts if part)]
        if self._closures and self.waiting:
            times.append(self._closures.reopening(now))
        return min(times)
