"""A run's files. All but the bundle, which holds its inputs, go with its share link."""

import io

from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_POST, require_safe

from dashboard.accounts import gate
from dashboard.library import store
from dashboard.runs import drafts
from dashboard.runs.models import Run
from scheduler import inputs
from scheduler.analysis import export

NAMES = (*export.FILES, inputs.BUNDLE)


def content(run: Run, name: str) -> bytes:
    result = run.result()
    if name == inputs.BUNDLE:
        return inputs.bundled(store.model(run.workload), drafts.original_site(run), result)
    return export.whole(result, name)


@require_safe
def download(request: HttpRequest, key: str, name: str) -> FileResponse:
    run = gate.viewable_run(request, key)
    if name == inputs.BUNDLE and key != run.pk and not run.shares_inputs:
        raise Http404("This link does not include the run's inputs.")
    return FileResponse(io.BytesIO(content(run, name)), as_attachment=True, filename=name)


@require_POST
def share_inputs(request: HttpRequest, key: str) -> HttpResponse:
    run = gate.editable_run(request, key)
    run.shares_inputs = "inputs" in request.POST
    run.save(update_fields=["shares_inputs"])
    return HttpResponse(status=204)
