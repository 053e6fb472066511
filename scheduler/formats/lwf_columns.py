"""Haizea's old lease format: ten columns, one lease a line."""

from scheduler.formats.batch import Batch
from scheduler.formats.jobs import is_title
from scheduler.formats.report import AtLine, Report
from scheduler.formats.source import Document
from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_SECONDS, within
from scheduler.model.units import parse_number, parse_whole
from scheduler.model.workload import Image, Job, Tasks, Workload

_COLUMNS = ("arrival", "start", "duration", "real_duration", "vm_count", "cpus", "memory", "disk")


def read(document: Document, batch: Batch) -> Workload:
    jobs: list[Job] = []
    for line, row in document.lines(batch.report):
        fields = row.split()
        if not fields or fields[0].startswith("#"):
            continue
        if not jobs and is_title(fields):
            batch.report.note("Text above the first lease was ignored", line)
            continue
        with AtLine(line):
            jobs.append(_lease(fields, str(len(jobs) + 1), line, batch.report))
    return Workload(tuple(jobs))


def _lease(fields: list[str], lease_id: str, line: int, report: Report) -> Job:
    if len(fields) != 10:
        raise InputError(f"the line has {len(fields)} fields; a lease has 10")
    arrival, start, duration, real, _, cpus, memory, disk = map(parse_number, fields, _COLUMNS)
    within("duration", duration, 0, MAX_SECONDS)
    if disk:
        report.note("The disk column is not used, as in Haizea", line)
    return Job(
        lease_id,
        arrival,
        (Tasks(parse_whole(fields[4], "vm_count"), cpus, memory),),
        run_s=min(real, duration),
        limit_s=duration or None,
        start_s=None if start == -1 else start,
        preemptible=start == -1,
        image=Image(fields[8], parse_number(fields[9], "image_size")),
    )
