"""A log's History is a run that simulates nothing, so it is stored, listed and shared as any other."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from dashboard.accounts import gate, quotas
from dashboard.accounts.owned import Maker
from dashboard.library import store
from dashboard.library.models import NAME_LENGTH, Kind, Version
from dashboard.runs import lifecycle
from dashboard.runs.models import Run
from scheduler.model.errors import InputError
from scheduler.model.result import RECORDED


def has_history(version: Version) -> bool:
    """Waits that are all 0 are how a workload that was never run is written."""
    if version.has_log or version.item.kind != Kind.WORKLOAD:
        return version.has_log
    return any((job.recorded_start_s or 0) > job.submit_s for job in store.model(version).jobs)


def opened(maker: Maker, inputs: dict[str, Version]) -> Run:
    """The History of these inputs, by their kinds. It is started unless it is there already."""
    name = f"{inputs[Kind.WORKLOAD].item.name} · history"[:NAME_LENGTH]
    run = Run(**maker._asdict(), **inputs, name=name, resolved={"policy": RECORDED})
    if (known := lifecycle.twin(run)) and known.listed:
        return known
    quotas.check(maker.owner, runs=1)
    run.jobs_total = run.workload.facts["jobs"]
    lifecycle.submit(run)
    return run


def of_upload(maker: Maker, versions: list[Version]) -> Run | None:
    """None unless the files hold one log, and at most one thing of each other kind."""
    inputs = {version.item.kind: version for version in versions}
    if len(inputs) < len(versions) or Kind.WORKLOAD not in inputs or not has_history(inputs[Kind.WORKLOAD]):
        return None
    try:
        return opened(maker, inputs)
    except InputError:  # The import report offers it again, and then says what is in the way.
        return None


@require_POST
def show(request: HttpRequest) -> HttpResponse:
    """Each `of` names a version: the log, and maybe a site, a tariff and GPU telemetry."""
    versions = gate.named_versions(request, request.POST.getlist("of"))
    inputs = {version.item.kind: version for version in versions.order_by("-created_at")}
    if Kind.WORKLOAD not in inputs:
        raise Http404
    try:
        return redirect(opened(gate.maker(request), inputs))
    except InputError as error:
        messages.error(request, f"Its history was not opened: {error}.")
        return redirect(inputs[Kind.WORKLOAD])
