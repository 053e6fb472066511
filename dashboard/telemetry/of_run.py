"""A run's event log, database and GPU tables. A share link reaches them too."""

import io
import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import polars as pl
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe
from pydantic import Field

from dashboard import pages
from dashboard.accounts.gate import viewable_run
from dashboard.charts import reading
from dashboard.charts.downloads import inputs_of
from dashboard.telemetry import exports
from scheduler.analysis import database, events, export, gpu_idle
from scheduler.figures import gpus, style
from scheduler.figures.memo import per_result
from scheduler.figures.places import node_names
from scheduler.figures.view import Choices, Moment, View
from scheduler.model.errors import InputError
from scheduler.model.result import Result

PAGE = 20
MOST_DATABASE_JOBS = 200_000  # It is written during the request.
_log = per_result(events.log)


class Query(Choices):
    event: str = ""
    about: str = ""
    start: Moment | None = None
    end: Moment | None = None
    event_page: Annotated[int, Field(ge=1)] = 1


@require_safe
def event_log(request: HttpRequest, key: str) -> HttpResponse:
    result, query = viewable_run(request, key).result(), Query.model_validate(request.GET.dict())
    log = _log(result)
    if query.start is not None:
        log = log.filter(pl.col("time_s") >= query.start)
    if query.end is not None:
        log = log.filter(pl.col("time_s") <= query.end)
    if query.about.strip():
        log = events.matching(result, log, query.about.strip())
    counts = dict(log["event"].value_counts().iter_rows())
    chosen = query.event if query.event in events.NAMES else ""
    if chosen:
        log = log.filter(event=chosen)
    page = Paginator(range(len(log)), PAGE).get_page(query.event_page)
    shown = log.slice((page.number - 1) * PAGE, PAGE)
    calendar = reading.chosen(View, request.GET, result).calendar
    places = node_names(result, shown["segment"].drop_nulls(), 3)
    rows = [
        row
        | {
            "time": style.clock(row["time_s"], calendar),
            "job_id": None if row["job"] is None else result.jobs["job_id"][row["job"]],
            "nodes": places.get(row["segment"], "")
            if row["node"] is None
            else result.inventory.names[row["node"]],
        }
        for row in shown.iter_rows(named=True)
    ]
    kinds = [(name, counts.get(name, 0)) for name in sorted(events.NAMES) if name in counts or name == chosen]
    zoomed = query.start is not None or query.end is not None
    context = {"rows": rows, "page": page, "kinds": kinds, "chosen": chosen, "zoomed": zoomed}
    return render(request, "telemetry/event_rows.html", context)


@require_safe
def sqlite(request: HttpRequest, key: str) -> HttpResponseBase:
    run = viewable_run(request, key)
    workload = inputs_of(run)[0]  # It holds each job's request, and each node's hardware.
    if run.jobs_total > MOST_DATABASE_JOBS:
        cause = f"The SQLite database is made for up to {MOST_DATABASE_JOBS:,} jobs. Take the Parquet files."
        return pages.refusal(InputError(cause))
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.sqlite")
        database.write(run.result(), workload, path)
        with path.open("rb") as written:
            shutil.copyfileobj(written, file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=path.name, content_type="application/vnd.sqlite3")


def _with_gpus(request: HttpRequest, key: str) -> Result:
    result = viewable_run(request, key).result()
    if result.recorded or not (result.inventory.gpus and result.summary["makespan_s"]):
        raise Http404("This run has no GPU metrics.")
    return result


@require_safe
def gpu_metrics(request: HttpRequest, key: str) -> HttpResponseBase:
    return exports.metrics_csv(request, gpus.simulated(_with_gpus(request, key)))


@require_safe
def idle_hours(request: HttpRequest, key: str, of: str) -> FileResponse:
    jobs = gpu_idle.by_job(_with_gpus(request, key))
    data = b"".join(export.csv_chunks([jobs if of == "jobs" else gpu_idle.by_user(jobs)]))
    return FileResponse(io.BytesIO(data), as_attachment=True, filename=f"gpu-{of}.csv")
