"""Rows from a spreadsheet: over the table's cells, or, under headings, as jobs."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from scheduler.editing import jobs as paths
from scheduler.editing import selection
from scheduler.editing.fields import FIELDS
from scheduler.formats.report import Report
from scheduler.formats.sheet.rows import job_of
from scheduler.formats.table import Row, split, unguarded
from scheduler.model.errors import InputError
from scheduler.model.units import EITHER_MARK, ambiguous, decimal_mark
from scheduler.model.workload import Job, Tasks, Workload

MAX_ROWS = 20_000


@dataclass(frozen=True)
class Pasted:
    workload: Workload
    added: int
    changed: int
    notes: list[str]


def paste(workload: Workload, text: str, under: Sequence[Job], columns: Sequence[str]) -> Pasted:
    """`under` and `columns` are the table from the cursor on. Rows past its end become new jobs.

    With headings the cursor does not matter: a row changes the job with its id, or else is a new job.
    """
    rows, notes = _rows(text), []
    if (at := _heading_row(rows)) is not None:
        headings = rows[at][1]
        columns = [paths.named(heading) or "" for heading in headings]
        if twice := next((name for name in columns if name and columns.count(name) > 1), None):
            raise InputError(f"two columns both mean {FIELDS[twice].label}", line=rows[at][0])
        if unknown := [heading for heading in headings if heading and not paths.named(heading)]:
            notes.append(f"These columns are no fields of a job, and were left out: {', '.join(unknown)}.")
        if any(any(cells) for _, cells in rows[:at]):
            notes.append("The text above the headings was left out.")
        rows, under = rows[at + 1 :], ()
    filled = [(line, cells) for line, cells in rows if any(cells)]
    if not filled:
        raise InputError("there are no rows to paste")
    _check_marks(filled)
    # In a single column over existing rows, a blank is an empty cell, and the rows below keep their places.
    if under and all(len(cells) <= 1 for _, cells in rows):
        filled = [(line, cells or [""]) for line, cells in rows[: rows.index(filled[-1]) + 1]]
    by_id = {job.id: job for job in workload.jobs} if at is not None else {}
    records = [(line, _record(line, cells, columns)) for line, cells in filled]
    taken = {record.get("id") for _, record in records}
    ids = (name for name in selection.new_ids(workload) if name not in taken)
    new: dict[str, Job] = {}
    added: list[Job] = []
    for index, (line, record) in enumerate(records):
        old = under[index] if index < len(under) else by_id.pop(record.get("id", ""), None)
        if old:
            new[old.id] = _filled(old, record, line)
        elif not record.get("run_s") and not record.get("limit_s"):
            raise InputError("a new job needs a run time or a limit", line=line)
        else:
            given = {name: typed for name, typed in record.items() if typed}
            added.append(_new(given.get("id") or next(ids), given, line))
    return Pasted(selection.swapped(workload, new, added), len(added), len(new), notes)


def _rows(text: str) -> list[Row]:
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS + 1:
        raise InputError(f"at most {MAX_ROWS:,} rows can be pasted; upload more as a CSV file")
    # Spreadsheets copy with tabs. Commas and semicolons count only under headings: cells hold them too.
    for separator in "\t" if "\t" in text else ";,\t":
        rows = list(split(io.StringIO(text.removeprefix("\ufeff"), newline=None), separator))
        if _heading_row(rows) is not None:
            break
    return rows


def _check_marks(rows: list[Row]) -> None:
    """A point is a decimal mark when typed, but beside decimal commas it may mark thousands."""
    if any(decimal_mark(cell) == "," for _, cells in rows for cell in cells):
        for line, cells in rows:
            if either := next(filter(EITHER_MARK.fullmatch, cells), None):
                raise ambiguous(either, "a cell").at(line=line)


def _heading_row(rows: list[Row]) -> int | None:
    for index, (_, cells) in enumerate(rows[:10]):
        known = {paths.named(cell) for cell in cells} - {None}
        if len(known) > 1 and not any(cell[:1].isdigit() for cell in cells):
            return index
    return None


def _record(line: int, cells: list[str], columns: Sequence[str]) -> dict[str, str]:
    if any(cells[len(columns) :]):
        raise InputError(f"the row has {len(cells)} cells, but there are {len(columns)} columns", line=line)
    return {name: unguarded(cell) for name, cell in zip(columns, cells, strict=False) if name}


def _new(job_id: str, record: dict[str, str], line: int) -> Job:
    """Totals are split into tasks as they are in a CSV file."""
    job = Job(job_id, 0, (Tasks(),), 0)
    if record.keys() & paths.TOTALS:
        row: dict[str, Any] = {"submit_s": 0, "run_s": 0}
        for name, column in (paths.TOTALS | {"count": "tasks"}).items():
            with _placed(name, line):
                row |= {column: FIELDS[name].value(record.pop(name))} if name in record else {}
        with _placed("count", line):
            job = replace(job, tasks=(job_of(row, 0, Report()) or job).tasks)
    return _filled(job, {"run_s": record.get("limit_s", "")} | record, line)


def _filled(job: Job, record: dict[str, str], line: int) -> Job:
    for name in sorted(record, key=paths.FLAT.index):
        with _placed(name, line):
            if record[name] != paths.text(job, name):  # What is shown may be rounded.
                job = paths.setter(name, record[name])(job)
    return job


@contextmanager
def _placed(name: str, line: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        label = FIELDS[name].label
        cause = error.cause if error.cause.startswith(label) else f"under {label}, {error.cause}"
        raise InputError(cause, line=line) from None
