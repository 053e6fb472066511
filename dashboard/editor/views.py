"""What every editor has: opening, undo and redo, a name, saving and discarding."""

from typing import Any

import msgspec
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from dashboard.accounts import gate
from dashboard.editor import drafts, saving
from dashboard.editor.kinds import EDITORS
from dashboard.editor.tabs import Tab, endpoint
from dashboard.library.models import NAME_LENGTH
from scheduler.model.errors import InputError


class Name(msgspec.Struct):
    name: str


class Leaving(msgspec.Struct):
    leaving: bool = False  # The next page then says what this one would have.


@require_POST
def new(request: HttpRequest, kind: str) -> HttpResponse:
    if not (blank := EDITORS[kind].blank):
        raise Http404
    return redirect(drafts.begin(gate.maker(request), blank()))


@require_POST
def edit(request: HttpRequest, key: str) -> HttpResponse:
    version = gate.editable_item(request, key).version(request.POST.get("version"))
    if version.item.kind not in EDITORS:
        raise Http404
    return redirect(drafts.resume(gate.maker(request), version))


@require_safe
@never_cache  # Back must not show an earlier step.
def page(request: HttpRequest, key: str) -> HttpResponse:
    draft = gate.editable_draft(request, key)
    editor = EDITORS[draft.kind]
    context = {"section": draft.kind, "draft": draft, "state": drafts.state(draft)}
    return render(request, editor.template, context | editor.context(request, draft))


@endpoint()
def undo(tab: Tab) -> None:
    drafts.undo(tab.draft)


@endpoint()
def redo(tab: Tab) -> None:
    drafts.redo(tab.draft)


@endpoint()
def rename(tab: Tab) -> None:
    name = tab.body(Name).name.replace("\0", "").strip()
    if not 0 < len(name) <= NAME_LENGTH:
        raise InputError(f"a name needs 1 to {NAME_LENGTH} characters", field="name")
    with drafts.locked(tab.draft):
        named = tab.draft.item or tab.draft
        named.name = name
        named.save(update_fields=["name"])


@endpoint()
def save(tab: Tab) -> dict[str, Any]:
    version, notices = saving.save(tab.draft)
    tab.notices += notices
    if tab.body(Leaving).leaving:
        for notice in filter(None, notices):
            messages.warning(tab.request, notice)
    return {
        "run": reverse("runs:new", query={tab.draft.kind: version.pk}),
        "page": version.get_absolute_url(),
    }


@require_POST
def discard(request: HttpRequest, key: str) -> HttpResponse:
    draft = gate.editable_draft(request, key)
    target = draft.item or reverse(f"library:{draft.kind}")
    draft.delete()
    messages.success(request, "The draft was discarded.")
    return redirect(target)
