"""The library's lists and an item's page."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from dashboard import pages
from dashboard.accounts import gate
from dashboard.editor.models import unsaved
from dashboard.library import downloads, store
from dashboard.library.models import RUN_INPUTS, Kind
from dashboard.records import Damaged
from dashboard.runs import histories
from scheduler.model.errors import InputError


@require_safe
def index(request: HttpRequest, kind: str) -> HttpResponse:
    items = gate.items(request).filter(kind=kind).prefetch_related("versions")
    context = {"section": kind, **pages.listing(request, items, "name")}
    if kind == Kind.TELEMETRY:
        context |= {"plural": "telemetry logs", "types": gate.gpu_types(request)}
        return render(request, "telemetry/list.html", context)
    context["drafts"] = gate.drafts(request).filter(unsaved(), kind=kind)
    return render(request, "library/list.html", context)


@require_safe
def item(request: HttpRequest, key: str) -> HttpResponse:
    item = gate.viewable_item(request, key)
    version = item.version(request.GET.get("version"))
    context = {
        "section": item.kind,
        "item": item,
        "version": version,
        "drafts": gate.drafts(request).filter(unsaved(), item=item),
        "runs": item.kind in RUN_INPUTS and gate.runs(request).filter(**{f"{item.kind}__item": item})[:10],
    }
    try:
        context["writers"] = downloads.other_formats(version)
        context["has_history"] = histories.has_history(version)
    except Damaged as damage:
        context["damage"] = damage
    return render(request, "library/item.html", context)


@require_POST
def duplicate(request: HttpRequest, key: str) -> HttpResponse:
    item = gate.editable_item(request, key)
    try:
        copy = store.duplicate(gate.maker(request), item.version(request.POST.get("version")))
    except InputError as error:
        messages.error(request, f"It was not duplicated: {error}.")
        return redirect(item)
    messages.success(request, f"This is a copy of {item.name}.")
    return redirect(copy.item)
