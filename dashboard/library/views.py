"""The library's lists and an item's page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from dashboard import pages
from dashboard.accounts import gate, trash
from dashboard.editor.models import UNSAVED
from dashboard.library import store
from scheduler import formats


@require_safe
def index(request: HttpRequest, kind: str) -> HttpResponse:
    items = gate.items(request).filter(kind=kind).prefetch_related("versions")
    context = {"section": kind, "drafts": gate.drafts(request).filter(UNSAVED, kind=kind)}
    return render(request, "library/list.html", context | pages.listing(request, items, "name"))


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
        "runs": []
        if item.kind == "telemetry"
        else gate.runs(request).filter(**{f"{item.kind}__item": item})[:10],
    }
    return render(request, "library/item.html", context)


@require_POST
def rename(request: HttpRequest, key: str) -> HttpResponse:
    return pages.rename(request, gate.editable_item(request, key))


@require_POST
def delete(request: HttpRequest, key: str) -> HttpResponse:
    item = gate.editable_item(request, key)
    trash.delete(request, item)
    return pages.go_back(request, reverse(f"library:{item.kind}"))
