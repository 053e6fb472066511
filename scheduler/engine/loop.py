"""The event loop: at each instant ends happen, then arrivals, then the policy is called once."""

from array import array
from collections.abc import Iterator
from heapq import heappop

import numpy as np

from scheduler.engine.clock import NEVER, snap
from scheduler.engine.cluster import ClusterState
from scheduler.engine.events import Events
from scheduler.engine.execution import Execution
from scheduler.engine.ledger import Ledger
from scheduler.engine.policy import Decide
from scheduler.engine.referee import Referee
from scheduler.engine.request import Request
from scheduler.engine.roster import Roster
from scheduler.engine.switching import Switching
from scheduler.model.errors import PlanError
from scheduler.model.schedule import Schedule
from scheduler.model.workload import Job


def run(cluster: ClusterState, decide: Decide) -> Schedule:
    jobs, pulse = cluster.scenario.workload.jobs, cluster.pulse
    ledger = Ledger(len(jobs))
    execution, switching = Execution(cluster, ledger), Switching(cluster, ledger)
    roster = Roster(cluster, ledger)
    referee = Referee(cluster, ledger, roster, execution, switching)
    arrivals = _arrivals(jobs)
    arrival, index = next(arrivals)
    timers, switches = referee.timers, switching.due
    now = 0.0
    while pulse.over < pulse.jobs:
        ending = execution.next_time()
        now = min(min(ending, arrival), roster.next_time(now))
        if timers:
            now = min(now, timers[0])
        if switches:
            now = min(now, switches[0][0])
        if now == NEVER:
            raise PlanError(
                f"job {next(iter(roster.queue)).spec.id} waits for ever: the policy never starts it"
            )
        events = Events(now)
        while ending <= now:
            if job := execution.step(now):
                roster.leave(job)
                (events.ended if job.status == "over" else events.suspended).append(job)
            ending = execution.next_time()
        while switches and switches[0][0] <= now:
            events.powered.append(switching.step())
        while timers and timers[0] <= now:
            heappop(timers)
            events.timer = True
        roster.release(events)
        while arrival <= now:
            roster.submit(Request(index, jobs[index], cluster.layout), events)
            arrival, index = next(arrivals)
            pulse.beat()
        for action in decide(events, roster.queue, cluster) or ():
            referee.carry_out(action, now)
        referee.check_promises(now)
        pulse.beat()
    return ledger.schedule(cluster.scenario.inventory)


def _arrivals(jobs: tuple[Job, ...]) -> Iterator[tuple[float, int]]:
    """Each job's time and row, ties in file order; and then never."""
    times = array("d")
    for job in jobs:
        times.append(snap(job.submit_s))
    for index in np.argsort(times, kind="stable").data:
        yield times[index], index
    yield NEVER, -1
