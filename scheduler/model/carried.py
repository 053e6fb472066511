"""Jobs that were already there when their log began.

A log of a period also lists older jobs, but only those that lasted into the period. Replayed from their own
arrivals, they would have an empty cluster to themselves.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from scheduler.model.errors import InputError
from scheduler.model.workload import Job, Workload

ENDED_BEFORE = "Jobs that ended before the log begins were left out"


class Begun(NamedTuple):
    jobs: list[Job]
    ended: int  # How many were over by then.
    notes: list[str]


def is_carried(job: Job) -> bool:
    return job.immediate and job.recorded_start_s is not None and job.recorded_start_s < job.submit_s


def begun(jobs: Iterable[Job], begin_s: float, hosts: Mapping[str, tuple[str, ...]] | None = None) -> Begun:
    """On a clock that starts at `begin_s`. `hosts` are where each ran, by its id."""

    def since(time: float | None) -> float | None:
        return None if time is None else round(time - begin_s, 6)

    running, others, ended, waiting = [], [], 0, 0
    for job in sorted(jobs, key=lambda job: job.submit_s):
        submit_s, start_s = round(job.submit_s - begin_s, 6), since(job.recorded_start_s)
        cancel_s = since(job.cancel_s)
        if submit_s < 0 and start_s is not None and start_s < 0:
            if (left_s := round(job.work_s + start_s, 6)) < 0:
                ended += 1
                continue
            limit_s = job.limit_s + start_s if job.limit_s and job.limit_s + start_s >= 1 else None
            own = hosts.get(job.id, ()) if hosts else job.hosts
            fields = {"submit_s": 0, "limit_s": limit_s, "recorded_start_s": start_s, "cancel_s": None}
            running.append(replace(job.lasting(left_s), immediate=True, hosts=own, **fields))
        elif cancel_s is not None and cancel_s < 0:
            ended += 1
        else:
            waiting += submit_s < 0
            fields = {"submit_s": max(0, submit_s), "held_s": job.held_s + max(0, -submit_s)}
            others.append(replace(job, recorded_start_s=start_s, cancel_s=cancel_s, **fields))
    notes = [
        f"Jobs that were running then ({len(running):,}) start at once with what was left of their run "
        "and limit, or queue first if there is no room, and stay out of the wait statistics"
    ] * bool(running)
    notes += [
        f"Jobs that were waiting then ({waiting:,}) arrive at once, and their waits count from there"
    ] * bool(waiting)
    # On nodes other than their own, they are likeliest to fit together with the largest first.
    running.sort(key=lambda job: (-job.tasks[0].gpus, -job.tasks[0].cores, -job.tasks[0].memory_mb))
    return Begun([*running, *others], ended, notes)


def unix_time(date: str) -> float:
    try:
        moment = datetime.fromisoformat(date)
    except ValueError:
        raise ValueError("write it like 2025-01-31 or 2025-01-31 14:00") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def beginning_at(workload: Workload, date: str) -> tuple[Workload, list[str]]:
    """For the setting `log_begins`."""
    jobs = workload.jobs
    if workload.epoch_s is None or any(
        job.after or job.earliest_s or job.due_s or (job.kind != "best-effort" and not is_carried(job))
        for job in jobs
    ):
        cause = "log_begins is for a dated log, whose jobs have no dependencies or dates of their own"
        raise InputError(cause, field="log_begins")
    if (later_s := unix_time(date) - workload.epoch_s) <= 0:
        return workload, [f"The log has nothing before {date}, so log_begins changed nothing."]
    if later_s > max((job.submit_s for job in jobs), default=0):
        raise InputError(f"log_begins is {date}, after the log's last arrival", field="log_begins")
    # Those that were cut once have what was left at time 0.
    cut = begun((replace(job, recorded_start_s=0) if is_carried(job) else job for job in jobs), later_s)
    left_out = dict(Counter(workload.left_out) + Counter({ENDED_BEFORE: cut.ended}))
    workload = replace(workload, jobs=tuple(cut.jobs), epoch_s=workload.epoch_s + later_s, left_out=left_out)
    return workload, [f"The log is taken to begin at {date}.", *(f"{note}." for note in cut.notes)]
