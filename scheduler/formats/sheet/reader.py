"""A table to a workload or a site."""

import re

from scheduler.formats.batch import Batch
from scheduler.formats.dates import UNIX_S
from scheduler.formats.jobs import assemble
from scheduler.formats.logs.beginning import from_beginning
from scheduler.formats.report import AtLine, Report
from scheduler.formats.sheet import mapping as mappings
from scheduler.formats.sheet.cells import Cells
from scheduler.formats.sheet.mapping import Mapping, UnknownColumns
from scheduler.formats.sheet.rows import MOST_GPUS_A_TASK, job_of, node_of
from scheduler.formats.source import Document
from scheduler.formats.table import Table, any_table
from scheduler.model.errors import InputError
from scheduler.model.site import Site
from scheduler.model.workload import Workload

_TOTALS = re.compile(r"(?:grand )?(?:totals?|sum):?", re.I)


def read(document: Document, batch: Batch) -> Workload | Site:
    table = any_table([row for _, row in document.lines(batch.report)], batch.report)
    for beside, format in batch.formats.items():
        if format.name == "columns" and (mapping := mappings.stored(beside)).fits(table):
            batch.take(beside)
            break
    else:
        mapping = mappings.guess(table)
        if not mapping.own:
            raise UnknownColumns(table, mapping)
    return model_of(table, mapping, batch.report)


def model_of(table: Table, mapping: Mapping, report: Report) -> Workload | Site:
    if len(table.rows) > 1 and _TOTALS.fullmatch(next(filter(None, table.rows[-1]), "")):
        raise InputError("this looks like a row of totals; remove it", line=table.lines[-1])
    used = {column.heading.casefold() for column in mapping.columns.values()}
    if unused := [heading for heading in table.headings if heading and heading.casefold() not in used]:
        report.note(f"These columns were not used: {', '.join(unused)}")
    return (_workload if mapping.kind == "jobs" else _site)(Cells(table, mapping, report), mapping, report)


def _workload(cells: Cells, mapping: Mapping, report: Report) -> Workload:
    named = mapping.columns.keys()
    if "submit_s" not in named:
        raise InputError("a job needs a column for its arrival (submit_s)")
    if "run_s" not in named and not named >= {"recorded_start_s", "recorded_end_s"}:
        raise InputError("a job needs a column for its run time (run_s), or for its recorded start and end")
    if "cores" not in named:
        report.note("With no column of cores, a job has one for each task or GPU")
    elif not named & {"tasks", "gpus"}:
        report.note("With no column of nodes or tasks, a job's cores may spread over several nodes")
    elif "tasks" not in named:
        report.note(
            f"With no column of nodes or tasks, a job with up to {MOST_GPUS_A_TASK} GPUs or part of a core "
            "stays on one node, and any other may spread over several"
        )
    jobs, lines = [], []
    for number, (line, row) in enumerate(cells.rows(), 1):
        with AtLine(line):
            job = job_of(row, number, report, line)
            if job and "cores" in named and "cores" not in row:
                report.note("Jobs whose cores are not given have one for each task or GPU", line)
        if job:
            jobs.append(job)
            lines.append(line)
    workload = assemble(jobs, lambda index: (None, lines[index]))
    own_clock = mappings.own_name(mapping.columns["submit_s"].heading) == "submit_s"
    if jobs and (cells.dated or (not own_clock and min(job.submit_s for job in jobs) >= UNIX_S)):
        return from_beginning(jobs, report)
    if own_clock and mappings.like_serials([job.submit_s for job in jobs]):
        report.note("submit_s was read as seconds. If it holds a spreadsheet's dates, format them as dates")
    return workload


def _site(cells: Cells, mapping: Mapping, report: Report) -> Site:
    if "cores" not in mapping.columns:
        raise InputError("a node needs a column for its cores")
    nodes, names = [], set()
    for line, row in cells.rows():
        with AtLine(line):
            node = node_of(row)
        if node.name and node.name in names:
            raise InputError(f"the node {node.name} is listed twice", line=line)
        names.add(node.name)
        nodes.append(node)
    return Site(tuple(nodes))
