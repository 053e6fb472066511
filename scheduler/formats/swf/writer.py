"""Jobs to SWF rows."""

import math
import re
from collections.abc import Iterable

from scheduler.formats.dates import dated
from scheduler.formats.jobs import split_id
from scheduler.model.units import spelled
from scheduler.model.workload import Workload


def write(workload: Workload) -> bytes:
    jobs = workload.jobs
    speeds = {job.reference_speed for job in jobs}
    speed = speeds.pop() if len(speeds) == 1 else None  # One speed for all is DCworms's dialect.
    ids = _numbers(job.id for job in jobs)
    users, groups = _numbers(job.user for job in jobs), _numbers(job.group for job in jobs)
    queues = _numbers(job.queue for job in jobs)
    lines = [f"; {line}" for line in _header(workload, speed, ids)]
    for job in jobs:
        width = math.ceil(round(job.cores, 6))
        memory = round(job.memory_mb if speed else job.memory_mb * 1024 / width, 6)
        wait = -1 if job.recorded_start_s is None else round(job.recorded_start_s - job.submit_s, 6)
        # A row with no run time would be skipped by whoever reads it.
        times = " ".join(map(spelled, (job.submit_s, wait if wait >= 0 else -1, job.work_s or 1)))
        request = f"{width} {spelled(job.limit_s or -1)} {spelled(memory or -1)}"
        owner = f"{users[job.user]} {groups[job.group]}"
        lines.append(
            f"{ids[job.id]} {times} {width} -1 -1 {request} 1 {owner} -1 {queues[job.queue]} -1 -1 -1"
        )
    return "\n".join([*lines, ""]).encode()


def _numbers(names: Iterable[str]) -> dict[str, str]:
    """SWF has only numbers: names keep theirs if all are numbers, and are otherwise counted from 1."""
    distinct = [name for name in dict.fromkeys(names) if name]
    keep = all(name.isascii() and name.isdigit() for name in distinct)
    return {"": "-1"} | {name: name if keep else str(n) for n, name in enumerate(distinct, 1)}


def _header(workload: Workload, speed: float | None, ids: dict[str, str]) -> list[str]:
    lines = ["Version: 2.2", f"MaxJobs: {len(workload.jobs)}", f"MaxRecords: {len(workload.jobs)}"]
    if workload.description:
        lines.append(f"Computer: {' '.join(workload.description.split())}")
    if workload.epoch_s is not None:
        lines.append(f"UnixStartTime: {spelled(workload.epoch_s)}")
        lines.append(f"StartTime: {dated(workload.epoch_s):%a %b %d %H:%M:%S UTC %Y}")
    if workload.site:
        lines += [f"MaxNodes: {workload.site.nodes}", f"MaxProcs: {workload.site.cores}"]
    if speed:
        lines.append(f"PUSpeed: {spelled(speed)}")
        renamed = [job.id for job in workload.jobs if ids[job.id] != job.id]
        if renamed and not any(re.search(r"[\s:,;]", job_id) for job_id in renamed):
            entries = (":".join((ids[job_id], *split_id(job_id))) + "," for job_id in renamed)
            lines += ["IDMapping: swfID:jobID:taskID", *entries, "IDMapping: end"]
    return lines
