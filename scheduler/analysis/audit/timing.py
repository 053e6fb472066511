"""Jobs start no sooner than they may, and no later than was promised."""

from collections.abc import Iterator

import numpy as np

from scheduler.analysis.audit.evidence import Evidence
from scheduler.energy.ranges import Floats, floats


def not_early(case: Evidence) -> Iterator[str]:
    asked, start = case.asked, case.first_start + case.tick
    yield from case.blame(case.start + case.tick < asked.submit_s[case.job], "begins before its submission")
    yield from case.blame_jobs(start < asked.numbers("earliest_s"), "runs before its earliest start")
    yield from case.blame_jobs(start < _released(case), "runs before its parents let it")


def _released(case: Evidence) -> Floats:
    released = np.zeros(len(case.jobs))
    for row, (time, _) in case.workflows.released.items():
        released[row] = time
    return released


def promises(case: Evidence) -> Iterator[str]:
    asked, start = case.asked, case.first_start
    yield from case.blame_jobs(np.abs(start - asked.start_s) > case.tick, "misses its reserved start")
    yield from case.blame_jobs(case.last_run_end > asked.deadline_s + case.tick, "misses its deadline")
    if asked.immediate.any():
        now = np.fmax(np.fmax(asked.submit_s, asked.numbers("earliest_s")), _released(case))
        # "Now" is once its nodes are awake and its image is there, which another job's transfer may bring.
        arrivals, wakings = case.end[case.kind("transfer")], floats(case.schedule.node_states["end_s"])
        for row in np.flatnonzero(asked.immediate & (start > now + case.tick)):
            excuses = np.append(wakings, arrivals) if case.jobs[row].image else wakings
            if not case.same(excuses, start[row]).any():
                yield f"job {case.jobs[row].id} is immediate, and waits"
