"""The GPU metrics of a run or of a log, as a CSV file."""

from django.http import HttpRequest, StreamingHttpResponse
from django.http.response import HttpResponseBase

from dashboard import pages
from scheduler.analysis import export, gpu_table
from scheduler.energy.fleet import Fleet
from scheduler.figures.view import View
from scheduler.model.errors import InputError
from scheduler.model.units import parse_duration

NAME = "gpu-metrics.csv"


def metrics_csv(request: HttpRequest, fleet: Fleet, epoch_s: float | None = None) -> HttpResponseBase:
    window = View.model_validate(request.GET.dict()).within(fleet.span)
    try:
        interval = parse_duration(request.GET.get("interval", "60"))
        batches = gpu_table.batches(fleet, (window.start_s, window.end_s), interval, epoch_s or 0)
    except InputError as error:
        return pages.refusal(error)
    # The page asks with HEAD whether the interval will do. A server would make the body only to drop it.
    chunks = export.csv_chunks(batches if request.method == "GET" else ())
    headers = {"Content-Disposition": f'attachment; filename="{NAME}"'}
    return StreamingHttpResponse(chunks, content_type="text/csv; charset=utf-8", headers=headers)
