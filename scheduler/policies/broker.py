"""Several clusters, each with its own scheduler. A job goes to one of them as it arrives."""

from collections.abc import Collection

from scheduler.engine.actions import Plan, Reject
from scheduler.engine.cluster import ClusterState
from scheduler.engine.events import Events
from scheduler.engine.request import Request
from scheduler.model.settings import Settings
from scheduler.policies.dice import Dice
from scheduler.policies.scheduler import Scheduler


class Broker:
    def __init__(self, settings: Settings, rule: str, schedulers: list[Scheduler], competing: bool) -> None:
        self._rule = rule
        self._competing = competing
        self._schedulers = schedulers
        self._dice = Dice(settings.seed)
        self._turn = 0
        self._owners: dict[Request, Scheduler] = {}

    def decide(self, events: Events, queue: Collection[Request], cluster: ClusterState) -> Plan:
        parts = {scheduler: Events(events.now) for scheduler in self._schedulers}
        for job in events.ended:
            parts[self._owners.pop(job)].ended.append(job)
        for job in events.suspended:
            parts[self._owners[job]].suspended.append(job)
        for job in events.arrived:
            if able := [scheduler for scheduler in parts if not scheduler.calendar.refusal(job)]:
                owner = self._owners[job] = self._choose(able, parts)
                parts[owner].arrived.append(job)
            else:
                yield Reject(job, f"fits in no cluster: {self._schedulers[0].calendar.refusal(job)}")
        # The clusters share the cap and users' limits, so all must know what has ended before any plans.
        for scheduler, part in parts.items():
            part.timer, part.powered = events.timer, events.powered
            scheduler.catch_up(part, stirred=self._competing)
        for step in (Scheduler.close, Scheduler.plan):
            for scheduler, part in parts.items():
                yield from step(scheduler, part)

    def _choose(self, able: list[Scheduler], parts: dict[Scheduler, Events]) -> Scheduler:
        if self._rule == "random":
            return able[self._dice.below(len(able))]
        if self._rule == "least-loaded":
            return min(able, key=lambda scheduler: scheduler.waiting + len(parts[scheduler].arrived))
        order = self._schedulers[self._turn :] + self._schedulers[: self._turn]
        chosen = next(scheduler for scheduler in order if scheduler in able)
        self._turn = self._schedulers.index(chosen) + 1
        return chosen
