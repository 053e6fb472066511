"""A run's files. All but the bundle, which holds its inputs, go with its share link."""

import io

from django.http import FileResponse, Http404, HttpRequest
from django.views.decorators.http import require_safe

from dashboard.accounts import gate
from dashboard.charts.reading import chosen
from dashboard.library import store
from dashboard.runs import drafts
from dashboard.runs.models import Run
from scheduler import inputs
from scheduler.analysis import export, groups
from scheduler.figures.view import View
from scheduler.model.site import Site
from scheduler.model.workload import Workload

NAMES = (*export.FILES, inputs.BUNDLE)


def inputs_of(run: Run) -> tuple[Workload, Site]:
    if run.recorded:
        raise Http404("A History has no run to repeat. Its log is in the library.")
    return run.disclosure.inputs(store.model(run.workload), drafts.original_site(run))


def content(run: Run, name: str) -> bytes:
    result = run.result()
    return inputs.bundled(*inputs_of(run), result) if name == inputs.BUNDLE else export.whole(result, name)


@require_safe
def download(request: HttpRequest, key: str, name: str) -> FileResponse:
    data = content(gate.viewable_run(request, key), name)
    return FileResponse(io.BytesIO(data), as_attachment=True, filename=name)


@require_safe
def of_groups(request: HttpRequest, key: str, suffix: str) -> FileResponse:
    """The totals by group, as the address groups and filters the jobs."""
    result = gate.viewable_run(request, key).result()
    view = chosen(View, request.GET, result)
    data = export.WRITERS[suffix](groups.by_group(result, view.by, view.only))
    return FileResponse(io.BytesIO(data), as_attachment=True, filename=f"groups.{suffix}")
