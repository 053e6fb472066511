"""The table: a page of the jobs that a filter finds, and rows pasted into it."""

from collections.abc import Sequence
from typing import Any

import msgspec

from dashboard.editor.tabs import Tab, endpoint
from scheduler.editing import jobs, paste, query
from scheduler.model.units import counted
from scheduler.model.workload import Job

ROWS_A_PAGE = 50
COLUMNS = (
    *("id", "submit_s", "run_s", "limit_s", "count", "cores", "memory_mb", "gpus"),
    *("user", "queue", "start_s", "parents", "name"),
)


class Asked(msgspec.Struct):
    filter: str = ""
    sort: str = ""
    page: int = 0  # Past the end, it is the last.
    text: str = ""  # To paste,
    job: str | None = None  # at this job's row, or after the last,
    column: int = 0  # and in this column.


def _rows(tab: Tab, asked: Asked) -> Sequence[Job]:
    return query.ordered(query.matching(tab.model, asked.filter), asked.sort)


@endpoint("workload")
def page(tab: Tab) -> dict[str, Any]:
    asked = tab.body(Asked)
    rows = _rows(tab, asked)
    number = max(0, min(asked.page, (len(rows) - 1) // ROWS_A_PAGE))
    first = number * ROWS_A_PAGE
    return {
        "total": len(tab.model.jobs),
        "found": len(rows),
        "page": number,
        "first": first,
        "rows": [[jobs.text(job, name) for name in COLUMNS] for job in rows[first : first + ROWS_A_PAGE]],
    }


@endpoint("workload")
def paste_rows(tab: Tab) -> dict[str, Any]:
    asked = tab.body(Asked)
    rows = _rows(tab, asked)
    at = next((index for index, job in enumerate(rows) if job.id == asked.job), len(rows))
    pasted = paste.paste(tab.model, asked.text, rows[at:], COLUMNS[asked.column :])
    tab.change("Paste rows", pasted.workload)
    tab.notices += pasted.notes
    counts = {"added": pasted.added, "changed": pasted.changed}
    done = " and ".join(f"{verb} {counted(count)}" for verb, count in counts.items() if count)
    return {"done": done, "added": pasted.added, "fit": bool(pasted.added)}
