"""The list of runs, a run's page, and what its owner can do there."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from dashboard import addresses, pages
from dashboard.accounts import gate
from dashboard.charts import page as charts
from dashboard.runs import lifecycle, setting_specs
from dashboard.runs.models import Run, State

EAGER_FOR = timedelta(seconds=10)  # The page asks for progress often at first, when most runs end.


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    runs = gate.runs(request).select_related("workload__item", "site__item")
    context = pages.listing(request, runs, "name", "workload__item__name", "site__item__name", "state")
    return render(request, "runs/list.html", {"section": "run", **context})


@require_safe
def page(request: HttpRequest, key: str) -> HttpResponse:
    run = gate.viewable_run(request, key)
    shared = key != run.pk
    context = {
        "section": "run",
        "key": key,
        "shared": shared,
        "used": setting_specs.used(run),
        **_progress(run),
        **({} if shared else _sharing(request, run)),
        **(charts.context(run, key) if run.state == State.DONE else {}),
    }
    return render(request, "runs/page.html", context)


@require_safe
def progress(request: HttpRequest, key: str) -> HttpResponse:
    run = gate.viewable_run(request, key)
    if not run.active:
        return HttpResponseClientRefresh()
    return render(request, "runs/progress.html", _progress(run))


def _progress(run: Run) -> dict[str, Any]:
    return {"run": run, "settled": timezone.now() - run.created_at > EAGER_FOR}


def _sharing(request: HttpRequest, run: Run) -> dict[str, Any]:
    address = settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
    link = run.shares.first()
    return {
        "run": run,
        "share_url": link and address + link.get_absolute_url(),
        "only_here": addresses.is_loopback(address),
    }


@require_POST
@transaction.atomic
def share(request: HttpRequest, key: str) -> HttpResponse:
    run = gate.editable_run(request, key)
    if not run.shares.exists():
        run.shares.create()
    return render(request, "runs/share.html", _sharing(request, run))


@require_POST
def revoke(request: HttpRequest, key: str) -> HttpResponse:
    run = gate.editable_run(request, key)
    run.shares.all().delete()
    return render(request, "runs/share.html", _sharing(request, run))


@require_POST
def cancel(request: HttpRequest, key: str) -> HttpResponse:
    run = gate.editable_run(request, key)
    lifecycle.cancel(run)
    return redirect(run)


@require_POST
def rename(request: HttpRequest, key: str) -> HttpResponse:
    return pages.rename(request, gate.editable_run(request, key))


@require_POST
def delete(request: HttpRequest, key: str) -> HttpResponse:
    run = gate.editable_run(request, key)
    lifecycle.delete(run)
    messages.success(request, f"Deleted “{run.name}”.")
    return pages.go_back(request, reverse("runs:list"))
