"""What the result page fetches as the reader zooms, sorts and clicks."""

import msgspec
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from dashboard.accounts.gate import viewable_run
from dashboard.charts import panel, table
from scheduler.figures.catalogue import figures
from scheduler.figures.style import Figure
from scheduler.figures.view import View


@require_safe
@gzip_page
def figure(request: HttpRequest, key: str, name: str) -> HttpResponse:
    result = viewable_run(request, key).result()
    if name not in figures(result):
        raise Http404("This run has no such figure.")
    return figure_response(figures(result)[name](result, View.model_validate(request.GET.dict())))


def figure_response(built: Figure) -> HttpResponse:
    # msgspec writes a gap (NaN) as null, which is what Plotly expects and JSON allows.
    return HttpResponse(msgspec.json.encode(built), content_type="application/json")


@require_safe
def job_table(request: HttpRequest, key: str) -> HttpResponse:
    result = viewable_run(request, key).result()
    query = table.Query.model_validate(request.GET.dict())
    return render(request, "charts/table.html", table.context(result, query))


@require_safe
def job_panel(request: HttpRequest, key: str) -> HttpResponse:
    result = viewable_run(request, key).result()
    row = panel.Pick.model_validate(request.GET.dict()).find(result)
    if row is None:
        return HttpResponse(status=204)
    return render(request, "charts/panel.html", panel.context(result, row))
