"""A log's History is a run that simulates nothing, so it is stored, listed and shared as any other."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from dashboard.accounts import gate, quotas
from dashboard.accounts.owned import Maker
from dashboard.library import store
from dashboard.library.models import NAME_LENGTH, Kind, Version
from dashboard.runs import lifecycle
from dashboard.runs.models import Run
from scheduler.model.errors import InputError
from scheduler.model.result import RECORDED

MOST_OFFERED = 100


def has_history(version: Version) -> bool:
    """Waits that are all 0 are how a workload that was never run is written."""
    if version.has_log or version.item.kind != Kind.WORKLOAD:
        return version.has_log
    if b'"recorded_start_s"' not in version.model_json():  # That spares making its jobs.
        return False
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


def context(request: HttpRequest, run: Run, key: str) -> dict[str, Any]:
    """For the top of its page. A share link has none of this."""
    if key != run.pk:
        return {}
    stored = gate.versions(request).filter(item__listed=True).order_by("-created_at")
    return {
        "report_url": reverse("library:report", query={"of": [version.pk for version in run.inputs]}),
        "import_notes": sum(len(version.facts["notes"]) for version in run.inputs),
        "run_query": urlencode({each.item.kind: each.pk for each in run.inputs if each != run.telemetry}),
        "joinable": [
            (
                title,
                own,
                list(dict.fromkeys(filter(None, [own, *stored.filter(item__kind=kind)[:MOST_OFFERED]]))),
            )
            for title, kind, own in (
                ("Site", Kind.SITE, run.site),
                ("GPU telemetry", Kind.TELEMETRY, run.telemetry),
            )
        ],
    }


@require_POST
def show(request: HttpRequest) -> HttpResponse:
    """Each `of` names a version: the log, and maybe a site, a tariff and GPU telemetry."""
    versions = gate.named_versions(request, list(filter(None, request.POST.getlist("of"))))
    maker = gate.maker(request)
    inputs = {version.item.kind: version for version in versions.order_by("-created_at")}
    if Kind.WORKLOAD not in inputs:
        messages.error(request, "That log is no longer in the library.")
        return redirect("library:workload")
    try:
        return redirect(opened(maker, inputs))
    except InputError as error:
        messages.error(request, f"Its history was not opened: {error}.")
        return redirect(inputs[Kind.WORKLOAD])
