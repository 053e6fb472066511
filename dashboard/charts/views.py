"""What the result page fetches as the reader zooms, sorts and clicks."""

import msgspec
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from dashboard.accounts.gate import viewable_run
from dashboard.charts import panel, table
from dashboard.charts.reading import chosen
from scheduler.figures.catalogue import figures
from scheduler.figures.gantt import job_at
from scheduler.figures.places import find_job
from scheduler.figures.style import Figure
from scheduler.figures.view import Moment, View


class Point(View):
    """Of the Gantt chart, as this view draws it."""

    x: Moment | None = None
    y: Moment | None = None


@require_safe
@gzip_page
def figure(request: HttpRequest, key: str, name: str) -> HttpResponse:
    result = viewable_run(request, key).result()
    if not (build := figures(result).get(name)):
        raise Http404("This run has no such figure.")
    return figure_response(build(result, chosen(View, request.GET, result)))


def figure_response(built: Figure) -> HttpResponse:
    # msgspec writes a gap (NaN) as null, which is what Plotly expects and JSON allows.
    return HttpResponse(msgspec.json.encode(built), content_type="application/json")


@require_safe
def job_table(request: HttpRequest, key: str) -> HttpResponse:
    result = viewable_run(request, key).result()
    query = chosen(table.Query, request.GET, result)
    return render(request, "charts/table.html", table.context(result, query))


@require_safe
def job_panel(request: HttpRequest, key: str) -> HttpResponse:
    result = viewable_run(request, key).result()
    row = find_job(result, request.GET.get("job", ""))
    if row is None:
        return HttpResponse(status=204)
    return render(
        request, "charts/panel.html", panel.context(result, row, chosen(View, request.GET, result).calendar)
    )


@require_safe
def job_at_point(request: HttpRequest, key: str) -> JsonResponse:
    """On an image, or beside a thin bar, only the server knows which job is meant."""
    result = viewable_run(request, key).result()
    point = chosen(Point, request.GET, result)
    row = None if point.x is None or point.y is None else job_at(result, point, point.x, point.y)
    return JsonResponse({"job": "" if row is None else result.jobs["job_id"][row]})
