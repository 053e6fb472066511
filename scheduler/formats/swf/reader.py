"""SWF rows to jobs."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import chain
from sys import intern

from msgspec.structs import replace

from scheduler.formats.batch import Batch
from scheduler.formats.jobs import assemble, task_id
from scheduler.formats.report import Report
from scheduler.formats.source import Document
from scheduler.formats.swf.header import Header, read_header
from scheduler.formats.values import number, quoted, whole
from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_JOBS, within
from scheduler.model.workload import Job, Tasks, Workload

# The fields that are read as numbers, counted from 0.
_FIELDS = {
    1: "submit time",
    3: "run time",
    4: "allocated processors",
    7: "requested processors",
    8: "requested time",
    9: "requested memory",
}
_PARTIAL = frozenset("234")  # Statuses of rows that repeat a stretch of a job that has its own row.
_Shape = tuple[tuple[Tasks, ...], float]  # A job's tasks, and the factor for its run time.


def read(document: Document, batch: Batch) -> Workload:
    return parse(document, batch.report)


def parse(document: Document, report: Report) -> Workload:
    text = document.text(report)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    within("the number of lines", text.count("\n"), 0, 2 * MAX_JOBS)
    header = read_header(text, report)
    jobs, lines = _rows(chain.from_iterable(_blocks(text)), header, report)
    if header.speed is not None:
        report.note("Read in DCworms's dialect: run time scales with speed and width, and memory is MB a job")
    if header.tasks:
        jobs = _mapped(jobs, header, report)
    return assemble(
        jobs,
        lambda index: (None, lines[index]),
        description=header.computer,
        epoch_s=header.epoch_s,
        site=header.site,
    )


def _blocks(text: str) -> Iterator[list[str]]:
    """The lines, a megabyte at a time."""
    start = 0
    while (end := text.find("\n", start + (1 << 20))) > 0:
        yield text[start:end].split("\n")
        start = end + 1
    yield text[start:].split("\n")


def _rows(rows: Iterable[str], header: Header, report: Report) -> tuple[list[Job], "array[int]"]:
    """The hot loop: whatever is rare is left to other functions."""
    jobs: list[Job] = []
    lines = array("l")
    shapes: dict[tuple[str, str, str], _Shape] = {}
    speed = header.speed
    for line, row in enumerate(rows, 1):
        f = row.split()
        try:
            if len(f) != 18 or ";" in row or not f[0].isdigit():
                f = _irregular(row, line, bool(jobs or report.skipped), report)
                if not f:
                    continue
            key = f[4], f[7], f[9]
            tasks, factor = shapes.get(key) or shapes.setdefault(key, _shape(f, speed is not None))
            submit, wait, run, limit = float(f[1]), float(f[2]), float(f[3]), float(f[8])
            if not (run > 0 and limit > 0):
                if not (run > 0 or run in (0, -1)) or not (limit > 0 or limit in (0, -1)):
                    raise _fault(f)
                if run <= 0:
                    report.skip("Rows with no run time were skipped", line)
                    continue
            if not tasks:
                report.skip("Rows with no processors were skipped", line)
                continue
            if f[10] in _PARTIAL:
                report.skip("Rows for a part of a checkpointed job (status 2 to 4) were skipped", line)
                continue
            if f[16] != "-1" and number(f[16], "field 17 (preceding job)") > 0:
                report.note("Field 17 (preceding job) is not a dependency here: jobs arrive as logged", line)
            job = Job(
                f[0],
                submit,
                tasks,
                run * factor,
                (limit * factor if factor > 1 else limit) if limit > 0 else None,
                "" if f[11] == "-1" else intern(f[11]),
                "" if f[14] == "-1" else intern(f[14]),
                reference_speed=speed,
                group="" if f[12] == "-1" else intern(f[12]),
                recorded_start_s=submit + wait if wait >= 0 else None,
            )
        except InputError as error:
            raise error.at(line=line) from None
        except ValueError:
            raise _fault(f).at(line=line) from None
        jobs.append(job)
        lines.append(line)
    return jobs, lines


def _irregular(row: str, line: int, begun: bool, report: Report) -> list[str]:
    """The 18 fields of a line that is not plainly a row, or none if it holds no job."""
    fields = row.partition(";")[0].split()
    if not fields or fields[0].startswith("#") or fields == ["\x1a"]:
        return []
    numeric = [field.lstrip("+-")[:1].isdigit() for field in fields]
    if not begun and sum(numeric) <= len(fields) / 2:
        report.note("Text above the first row was ignored", line)
        return []
    if len(fields) < 18:
        raise InputError(
            f"the row has {len(fields)} of SWF's 18 fields; is it cut short? {quoted(row.strip())}"
        )
    if len(fields) > 18:
        report.note("Fields after the 18th were ignored", line)
    if not fields[0].isdigit():
        job = whole(fields[0], "field 1 (job number)")
        within("field 1 (job number)", job, 0, 1e15)
        fields[0] = str(job)
    return fields[:18]


def _shape(fields: list[str], dcworms: bool) -> _Shape:
    allocated, requested = (whole(fields[n], f"field {n + 1} ({_FIELDS[n]})") for n in (4, 7))
    memory = number(fields[9], "field 10 (requested memory)")
    if min(allocated, requested) < -1 or (memory < 0 and memory != -1):
        raise _fault(fields)
    width = requested if requested > 0 else allocated
    if width <= 0:
        return (), 1
    memory_mb = max(memory, 0) / (width if dcworms else 1024)
    return (Tasks(width, memory_mb=memory_mb or 0),), allocated / width if dcworms and allocated > 0 else 1


def _fault(fields: list[str]) -> InputError:
    """Which field of a bad row is to blame."""
    try:
        for n, name in _FIELDS.items():
            value = number(fields[n], f"field {n + 1} ({name})")
            if value < 0 and value != -1:
                return InputError(
                    f"field {n + 1} ({name}) is {fields[n]}; only -1, for unknown, may be negative"
                )
    except InputError as error:
        return error
    return InputError(f"field 3 (wait time) is {quoted(fields[2])}, which is not a number")


def _mapped(jobs: list[Job], header: Header, report: Report) -> list[Job]:
    """Rows under the ids of their tasks. A job is submitted whole, with the first of its tasks."""
    names = [header.tasks.get(job.id, (job.id, job.id)) for job in jobs]
    first: dict[str, float] = {}
    for job, (app, _) in zip(jobs, names, strict=True):
        first[app] = min(job.submit_s, first.get(app, job.submit_s))
    mapped = []
    for job, (app, task) in zip(jobs, names, strict=True):
        if job.submit_s != first[app]:
            report.note("The tasks of one job arrive together, with the first of them")
        mapped.append(replace(job, id=task_id(app, task), submit_s=first[app]))
    return mapped
