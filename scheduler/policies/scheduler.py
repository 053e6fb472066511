"""The built-in policy for one cluster. The steps of an instant come in Haizea's order."""

from collections.abc import Collection, Iterator

from scheduler.engine.clock import NEVER
from scheduler.engine.cluster import ClusterState
from scheduler.engine.policy import Action, Events, Plan, Policy, Reject, Reserve, Timer
from scheduler.engine.request import Request
from scheduler.model.settings import Settings
from scheduler.policies.admission import Admission
from scheduler.policies.agenda import Agenda
from scheduler.policies.backfill import Backfill, queue_order
from scheduler.policies.calendar import Calendar
from scheduler.policies.cap import Cap
from scheduler.policies.host_calendar import HostCalendar
from scheduler.policies.images import Repository
from scheduler.policies.shifting import Shifting
from scheduler.policies.sleep import Sleep


class Scheduler(Policy):
    def __init__(
        self,
        cluster: ClusterState,
        settings: Settings,
        nodes: int,
        queues: dict[str, float],
        repository: Repository | None,
        cap: Cap | None,
    ) -> None:
        super().__init__(settings)
        self._repository = repository
        self._sleep = None if settings.power_down_after is None else Sleep(cluster, settings, nodes)
        self._shifting = None if settings.shift == "off" else Shifting(cluster.scenario)
        counting_will_do = (
            cluster.layout.pooled
            and nodes == cluster.layout.everywhere
            and (settings.placement, settings.preemption, settings.suspension) == ("first", "none", "none")
            and not (settings.named_hosts or settings.one_node or repository or cap or self._sleep)
        )
        self.calendar = (
            Calendar(cluster, settings, round(cluster.free_cores() * 1000))
            if counting_will_do
            else HostCalendar(cluster, settings, nodes, repository, cap, self._sleep)
        )
        self._agenda = Agenda(self.calendar, overruns=settings.overrun == "allow")
        self._backfill = Backfill(self._agenda, settings, queue_order(settings, queues), repository)
        self._admission = Admission(self._agenda, self._backfill, settings)
        self._deadlines = False
        self._timer = NEVER
        self._stirred = False

    @property
    def waiting(self) -> int:
        return len(self._backfill.queue) + len(self._agenda.coming)

    def decide(self, events: Events, queue: Collection[Request], cluster: ClusterState) -> Plan:
        self.catch_up(events)
        yield from self.close(events)
        yield from self.plan(events)

    def catch_up(self, events: Events, stirred: bool = False) -> None:
        """Bring the plan to the present, and make it again around jobs that overrun."""
        now, agenda = events.now, self._agenda
        self.calendar.advance(now)
        if self._sleep:
            self._sleep.advance(now)
        # A timer for a slot that has since moved is no reason for a pass, which could change the schedule.
        self._stirred = stirred or bool(
            not events.timer or events.arrived or events.ended or events.suspended
        )
        if events.timer and (overdue := agenda.overdue(now)):
            self._backfill.forget()
            for slot in list(agenda.coming):
                agenda.drop(slot)
                self._backfill.add(slot.job)
            for slot in overdue:
                agenda.extend(slot, now)
            self._stirred |= self.settings.placement != "draw"

    def close(self, events: Events) -> Iterator[Action]:
        """Take note of what has ended, and end what is due to."""
        now, backfill = events.now, self._backfill
        if events.ended or events.suspended:
            backfill.forget()
            self._note_ends(events)
        if events.timer:
            self._stirred |= self._next_time() <= now
            yield from self._close_slots(now)
        if self._repository:
            self._repository.close(now)
        for job in events.suspended:
            self._leave(job)
        if events.ended and backfill.promised and not self.settings.named_hosts:
            backfill.replan()
        if events.ended and self._deadlines and not self.settings.named_hosts:
            self._admission.pull_forward()

    def _note_ends(self, events: Events) -> None:
        ended, slots = events.ended, self._agenda.slots
        if not self.settings.named_hosts:
            for job in ended:
                self._leave(job)
            return
        # Haizea takes early ends in turn: the later ones still hold their hosts while the plan is made again.
        for slot in sorted(
            (slots[job][0] for job in ended), key=lambda s: (s.end > events.now, s.run_end, s.booked)
        ):
            self._leave(slot.job)
            if slot.end > events.now:
                self._backfill.replan()
                if self._deadlines:
                    self._admission.pull_forward()

    def _leave(self, job: Request) -> None:
        """The job is off its nodes. If it is not over and has no further slot, it queues again."""
        agenda = self._agenda
        chain = agenda.slots[job]
        agenda.drop(chain[0])
        while chain and job.status == "over":
            agenda.drop(chain[0])
        if not chain and job.status != "over":
            self._backfill.add(job)

    def _close_slots(self, now: float) -> Iterator[Action]:
        freed: list[Request] = []
        yield from self._agenda.close(now, freed)
        for job in freed:
            self._backfill.forget()
            self._leave(job)

    def plan(self, events: Events) -> Iterator[Action]:
        """Start what is due, answer the arrivals, and make one pass over the queue."""
        now, backfill = events.now, self._backfill
        if not self.calendar.counts_only:
            yield from self._open_slots(now)
        if events.arrived or self._shifting:
            yield from self._admit(events.arrived, now)
        if backfill.queue and (self._stirred or events.powered):
            backfill.sweep()
        if self._agenda.coming or self._repository:
            yield from self._open_slots(now)
        if self._sleep:
            busy = 0
            for chain in self._agenda.slots.values():
                busy |= chain[0].nodes if chain[0].begun else 0
            yield from self._sleep.rest(now, busy, [*self._agenda.coming, *self.calendar.protected])
        if now < (time := self._next_time()) < NEVER and time != self._timer:
            self._timer = time
            yield Timer(time)

    def _admit(self, arrived: list[Request], now: float) -> Iterator[Action]:
        queued, promised = [], []
        for job in arrived:
            if reason := self.calendar.refusal(job):
                yield Reject(job, reason)
            elif job.kind == "best-effort":
                queued.append(job)
            else:
                promised.append(job)
        for job in self._shifting.release(queued, now) if self._shifting else queued:
            self._backfill.add(job)
        if not promised:
            return
        self._backfill.forget()
        for job in sorted(promised, key=lambda job: job.kind != "immediate"):
            self._deadlines |= job.kind == "deadline"
            if reason := self._admission.answer(job):
                yield Reject(job, reason)
            elif job.kind == "reservation" and job.start_s > now + 1e-6:
                yield Reserve(job, job.start_s)
            yield from self._close_slots(now)

    def _open_slots(self, now: float) -> Iterator[Action]:
        if self._repository:
            yield from self._repository.open(now)
        if self._sleep:
            yield from self._sleep.wake(now, self._agenda.coming)
        yield from self._agenda.open(now)

    def _next_time(self) -> float:
        time = self._agenda.next_time()
        if self._repository:
            time = min(time, self._repository.next_time())
        for part in (self._sleep, self._shifting):
            if part and part.next_time < time:
                time = part.next_time
        return time
