"""Slurm's `sacct --parsable2`, with its columns in any order."""

import re
from collections.abc import Iterator
from functools import lru_cache
from sys import intern

from scheduler.formats.batch import Batch
from scheduler.formats.dates import day_comes_first, moment
from scheduler.formats.jobs import evenly
from scheduler.formats.limits import MAX_LISTED_HOSTS
from scheduler.formats.logs.entries import Entry, arrival, workload_of
from scheduler.formats.nodes.slurm_lists import expand, gpus_in
from scheduler.formats.report import AtLine, Report
from scheduler.formats.source import Document
from scheduler.formats.table import misfit, read_table
from scheduler.model.errors import InputError
from scheduler.model.units import parse_duration, parse_megabytes, parse_number, parse_whole, quoted
from scheduler.model.workload import Job, Tasks, Workload

Row = dict[str, str]  # By heading in lower case.
ADVICE = (
    "run sacct --allusers --allocations --parsable2 --starttime DATE --format JobID,JobName,User,Group,"
    "Account,Partition,QOS,Submit,Eligible,Start,End,Elapsed,Timelimit,State,ReqTRES,AllocTRES,NodeList"
)
_NEEDED = {
    "Submit": ("submit",),
    "Start": ("start",),
    "Elapsed": ("elapsed", "elapsedraw", "end"),
    "AllocTRES": ("alloctres", "reqtres", "alloccpus", "ncpus", "reqcpus"),
}
_TEXTS = {"user": "user", "queue": "partition", "name": "jobname", "group": "group"}
_TEXTS |= {"account": "account", "qos": "qos"}
_UNSET = frozenset(["", "unknown", "none", "none assigned", "unlimited", "partition_limit", "invalid", "n/a"])
_STATED = re.compile(
    r"sacct\b.{0,500}?\s(?:-[a-zA-RT-Z]*S|--start[a-z]*)[ =]*['\"]?(\d{4}-\d\d-\d\d(?:T[\d:]+)?)"
)
_PER_CPU = 2**31  # Old versions print the flag for memory a CPU as part of the amount.


def read(document: Document, batch: Batch) -> Workload:
    report = batch.report
    lines = [row for _, row in document.lines(report)]
    header_line, headings, rows = _table(lines, report)
    if missing := [name for name, any_of in _NEEDED.items() if not set(any_of) & set(headings)]:
        raise InputError(f"the log has no column {' or '.join(missing)}; {ADVICE}", line=header_line)
    if not {"alloctres", "reqtres", "allocgres"} & set(headings):
        report.note("Without the column AllocTRES, no job has GPUs")
    if not {"timelimit", "timelimitraw"} & set(headings):
        report.note("Without the column Timelimit, planning knows each job's real run time")
    submit = headings.index("submit")
    reader = _Reader(report, day_comes_first(cells[submit] for _, cells in rows))
    stated = _STATED.search("".join(lines[: header_line - 1]))
    begin_s = moment(stated[1], "the start of the log") if stated else None
    return workload_of(reader.entries(headings, rows), report, begin_s)


def _is_header(cells: list[str]) -> bool:
    return len(cells) > 1 and any(cell.strip().lower() in ("jobid", "jobidraw") for cell in cells)


def _table(lines: list[str], report: Report) -> tuple[int, list[str], list[tuple[int, list[str]]]]:
    """The line of the header, its headings, and each row with its line."""
    barred = ((number, line.rstrip().split("|")) for number, line in enumerate(lines, 1))
    if found := next(((number, cells) for number, cells in barred if _is_header(cells)), None):
        header_line, header = found
        rows = [(n, cells) for n, cells in barred if cells != header and any(map(str.strip, cells))]
    elif table := read_table(lines, _is_header, report):  # It has been through a spreadsheet.
        header_line, header = table.header_line, table.headings
        rows = list(zip(table.lines, table.rows, strict=True))
    else:
        raise InputError(f"this is sacct's output without its header or without bars; {ADVICE}", line=1)
    headings = [heading.strip().lower() for heading in header]
    rows = [(line, cells) for line, cells in rows if not cells[0].startswith(("#", "```")) or len(cells) > 1]
    for line, cells in rows:
        if found and len(cells) > len(headings) and "jobname" in headings:  # sacct does not quote a bar.
            first = headings.index("jobname")
            name = slice(first, first + len(cells) - len(headings) + 1)
            cells[name] = ["|".join(cells[name])]
        if len(cells) != len(headings):
            raise misfit(cells, headings).at(line=line)
    return header_line, headings, rows


class _Reader:
    def __init__(self, report: Report, day_first: bool | None) -> None:
        self._report, self._day_first = report, day_first
        self._listed = 0

    def entries(self, headings: list[str], rows: list[tuple[int, list[str]]]) -> Iterator[Entry]:
        for line, cells in rows:
            row = dict(zip(headings, map(str.strip, cells), strict=True))
            if "." in _first(row, "jobid", "jobidraw"):
                self._report.note("Rows for steps were left out: each is part of its job", line)
                continue
            with AtLine(line):
                if entry := self._entry(row, line):
                    yield entry

    def _entry(self, row: Row, line: int) -> Entry | None:
        report, job_id = self._report, _first(row, "jobid", "jobidraw")
        submit_s, eligible_s, start_s, end_s = (
            self._moment(row, name) for name in ("submit", "eligible", "start", "end")
        )
        if submit_s is None:
            raise InputError("the job has no time of submission")
        if start_s is None or "[" in job_id or row.get("nodelist", "").lower() == "none assigned":
            report.skip(
                "Jobs that were still pending, or were cancelled before they started, were skipped", line
            )
            return None
        run_s = _length(row, "elapsed", raw_unit_s=1)
        if run_s is None and end_s is not None:
            run_s = end_s - start_s
        if not run_s:
            report.skip("Jobs with no run time were skipped", line)
            return None
        if end_s is None and ("end" in row or row.get("state", "").upper() == "RUNNING"):
            report.note("Jobs that were still running end when the log was taken", line)
        tres = _first(row, "alloctres", "reqtres")
        hosts = expand(_first(row, "nodelist")) if self._listed <= MAX_LISTED_HOSTS else ()
        self._listed += len(hosts)
        # What it got counts before what it asked for: one CPU may have been a whole node.
        held, asked = _amounts(_first(row, "alloctres")), _amounts(_first(row, "reqtres"))
        nodes = held.get("node") or str(len(hosts) or "") or _first(row, "nnodes", "allocnodes")
        cpus = held.get("cpu") or _first(row, "alloccpus", "ncpus")
        tasks, model = _tasks(
            tres,
            row.get("reqtres", tres),
            _first(row, "allocgres"),
            nodes or asked.get("node") or _first(row, "reqnodes"),
            cpus or asked.get("cpu") or _first(row, "reqcpus"),
            _first(row, "reqmem"),
        )
        if "gres/shard" in tres or "gres/mps" in tres:
            report.note("Shares of a GPU (gres/shard, gres/mps) were left out", line)
        if not tasks[0].gpus and "gpu" in row.get("reqgres", ""):
            report.note("GPUs that only ReqGRES names were left out; add the column AllocGRES", line)
        if model and "reqtres" not in row:
            report.note("Without the column ReqTRES, a job is bound to the GPU model that it ran on")
        placed = bool(nodes or "node" in asked)
        texts = {field: intern(row[heading]) for field, heading in _TEXTS.items() if heading in row}
        job = Job(
            job_id,
            arrival(submit_s, eligible_s, start_s, line, report),
            tasks,
            run_s,
            _length(row, "timelimit", raw_unit_s=60) or None,
            spread="one-per-node" if placed and (tasks[0].count > 1 or len(tasks) > 1) else "any",
            recorded_start_s=start_s,
            **texts,  # type: ignore[arg-type]
        )
        return Entry(job, line, hosts, model)

    def _moment(self, row: Row, name: str) -> float | None:
        text = _first(row, name)
        return moment(text, name.capitalize(), day_first=self._day_first) if text else None


def _first(row: Row, *headings: str) -> str:
    return next((text for name in headings if (text := row.get(name, "")).lower() not in _UNSET), "")


def _length(row: Row, name: str, raw_unit_s: int) -> float | None:
    """Seconds, from a column like `1-02:00:00` or `30:00`, or from its twin that ends in Raw."""
    if text := _first(row, f"{name}raw"):
        return parse_whole(text, f"{name.capitalize()}Raw") * raw_unit_s
    if not (text := _first(row, name)):
        return None
    if ":" not in text:  # Minutes to Slurm, seconds to people, and days to a spreadsheet.
        raise InputError(f"{name.capitalize()} is {quoted(text)}; it must be like 02:30:00 or 1-02:30:00")
    return parse_duration(text, name.capitalize(), short_clock_s=1)


@lru_cache(maxsize=4096)
def _amounts(tres: str) -> dict[str, str]:
    return {
        name.strip(): value for name, _, value in (part.partition("=") for part in tres.lower().split(","))
    }


def _count(text: str, what: str) -> int:
    """sacct shortens 2048 to 2K."""
    return round(parse_number(text[:-1], what) * 1024) if text[-1] in "kK" else parse_whole(text, what)


@lru_cache(maxsize=4096)
def _tasks(
    held: str, asked: str, gres: str, nodes: str, cpus: str, memory: str
) -> tuple[tuple[Tasks, ...], str]:
    """A task for each node, and the model of GPU that they got."""
    amounts = _amounts(held)
    if not cpus:
        raise InputError("the job ran, but its CPUs are not given")
    cores = _count(cpus, "the number of CPUs")
    models = {name[9:]: parse_whole(n, name) for name, n in amounts.items() if name.startswith("gres/gpu:")}
    # The GPUs are listed twice: all together, and by model.
    gpus = parse_whole(amounts["gres/gpu"], "gres/gpu") if "gres/gpu" in amounts else sum(models.values())
    gpus = gpus or sum(gpu.count for gpu in gpus_in(gres))
    count = _count(nodes, "the number of nodes") if nodes else gpus or cores
    memory = amounts.get("mem", memory.lower().rstrip("?")) or "0"
    memory_mb = parse_megabytes(memory.rstrip("nc"), "the memory")
    if memory[-1] in "nc":
        per_cpu = memory[-1] == "c" or memory_mb >= _PER_CPU
        memory_mb = memory_mb % _PER_CPU * (cores if per_cpu else count)
    bound = tuple(name[9:] for name in _amounts(asked) if name.startswith("gres/gpu:"))
    return evenly(count, cores, memory_mb, gpus, bound), " ".join(models)
