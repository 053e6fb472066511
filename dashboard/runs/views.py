"""The list of runs, a run's page, and what an editor can do there."""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from dashboard import pages
from dashboard.accounts import gate
from dashboard.charts import page as charts
from dashboard.operations import health
from dashboard.play import views as play
from dashboard.records import Damaged
from dashboard.runs import histories, lifecycle, setting_specs, variants
from dashboard.runs.models import Run, State
from dashboard.sharing import views as sharing

EAGER_FOR = timedelta(seconds=10)  # The page asks for progress often at first, when most runs end.


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    runs = gate.runs(request).filter(listed=True).select_related("workload__item", "site__item")
    context = pages.listing(request, runs, "name", "workload__item__name", "site__item__name", "state")
    named = gate.named_run(request, request.GET.get("with"))
    partner = named if named and named.state == State.DONE else None
    return render(request, "runs/list.html", {"section": "run", "partner": partner, **context})


@require_safe
def page(request: HttpRequest, key: str) -> HttpResponse:
    run = gate.viewable_run(request, key)
    context = {
        "section": "run",
        "topic": "history" if run.recorded else "results",
        **(histories.context(request, run, key) if run.recorded else {"used": setting_specs.used(run)}),
        "finished": run.state == State.DONE,
        **_progress(run),
        **sharing.context(run, key),
        **(_relatives(request, run) if key == run.pk else {}),
    }
    try:
        context |= charts.context(run, request.GET) if run.state == State.DONE else {}
        context["playable"] = not play.refusal(run)
    except Damaged as damage:
        context |= {"damage": damage, "finished": False}
    return render(request, "runs/page.html", context)


@require_safe
def progress(request: HttpRequest, key: str) -> HttpResponse:
    run = gate.viewable_run(request, key)
    if not run.active:
        return HttpResponseClientRefresh()
    return render(request, "runs/progress.html", _progress(run))


def _relatives(request: HttpRequest, run: Run) -> dict[str, Any]:
    origin = gate.named_run(request, run.origin_id)
    return {
        "origin": origin,
        "changes": variants.differences([origin, run]) if origin else [],
        "studies": gate.studies(request).filter(points__run=run).distinct()[:5],
    }


def _progress(run: Run) -> dict[str, Any]:
    settled = timezone.now() - run.created_at > EAGER_FOR
    return {"run": run, "settled": settled, "workers": health.workers() if run.active else None}


@require_POST
def cancel(request: HttpRequest, key: str) -> HttpResponse:
    run = gate.editable_run(request, key)
    lifecycle.cancel(run)
    return redirect(run)


@require_POST
def repair(request: HttpRequest, key: str) -> HttpResponse:
    """Give a damaged result anew, under the same address."""
    run = gate.editable_run(request, key)
    lifecycle.retry(run)
    return redirect(run)
