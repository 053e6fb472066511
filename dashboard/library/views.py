"""The library's lists and an item's page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dashboard import pages
from dashboard.accounts import gate
from dashboard.editor.models import UNSAVED
from dashboard.library import store
from dashboard.library.models import RUN_INPUTS, Kind
from scheduler import formats


@require_safe
def index(request: HttpRequest, kind: str) -> HttpResponse:
    items = gate.items(request).filter(kind=kind).prefetch_related("versions")
    context = {"section": kind, **pages.listing(request, items, "name")}
    if kind == Kind.TELEMETRY:
        context |= {"plural": "telemetry logs", "types": gate.gpu_types(request)}
        return render(request, "telemetry/list.html", context)
    context["drafts"] = gate.drafts(request).filter(UNSAVED, kind=kind)
    return render(request, "library/list.html", context)


@require_safe
def item(request: HttpRequest, key: str) -> HttpResponse:
    item = gate.viewable_item(request, key)
    version = item.version(request.GET.get("version"))
    context = {
        "section": item.kind,
        "item": item,
        "version": version,
        "drafts": gate.drafts(request).filter(UNSAVED, item=item),
        "writers": formats.writers_for(store.model(version)),
        "runs": item.kind in RUN_INPUTS and gate.runs(request).filter(**{f"{item.kind}__item": item})[:10],
    }
    return render(request, "library/item.html", context)
