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
from dashboard.editor import conflicts, drafts, saving
from dashboard.editor.kinds import EDITORS
from dashboard.editor.tabs import Tab, endpoint
from dashboard.library import store
from dashboard.library.models import NAME_LENGTH
from scheduler.editing.difference import changes
from scheduler.model.errors import InputError


class Name(msgspec.Struct):
    name: str
    was: str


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
    store.model(version)  # If it is damaged, that is said now and not in an empty editor.
    return redirect(drafts.resume(gate.maker(request), version))


@require_safe
@never_cache  # Back must not show an earlier step.
def page(request: HttpRequest, key: str) -> HttpResponse:
    draft = gate.editable_draft(request, key)
    editor = EDITORS[draft.kind]
    context = {"section": draft.kind, "draft": draft, "state": Tab(request, draft, draft.head).state()}
    context["topic"] = "sites" if draft.kind == "site" else "editors"
    return render(request, editor.template, context | editor.context(request, draft))


@endpoint()
def undo(tab: Tab) -> None:
    drafts.step_on(tab.draft, tab.at, back=True)
    tab.at = tab.draft.head


@endpoint()
def redo(tab: Tab) -> None:
    drafts.step_on(tab.draft, tab.at, back=False)
    tab.at = tab.draft.head


@endpoint()
def news(tab: Tab) -> dict[str, Any]:
    """What an idle tab has not seen. A draft with no edits of its own goes on to the latest version."""
    draft, seen = tab.draft, tab.at
    if conflicts.newer(draft) and not draft.edited and draft.saved_number == draft.seen_number:
        with drafts.locked(draft):
            if (version := conflicts.newer(draft)) and not draft.edited:
                drafts.follow(draft, version)
    tab.at = draft.head
    return {"changes": [] if seen == tab.at else conflicts.told(drafts.model(draft, seen), tab.model)}


@endpoint()
def meanwhile(tab: Tab) -> dict[str, Any]:
    return {"changes": conflicts.meanwhile(tab.draft)}


@endpoint()
def load_theirs(tab: Tab) -> None:
    tab.draft = conflicts.load_theirs(tab.draft)
    tab.at = tab.draft.head


@endpoint()
def save_copy(tab: Tab) -> None:
    tab.draft = saving.save_copy(tab.draft)
    tab.at = tab.draft.head
    messages.success(tab.request, f"Your edits are saved as “{tab.draft}”, which you are editing now.")


@endpoint()
def rename(tab: Tab) -> None:
    asked, draft = tab.body(Name), tab.draft
    name = asked.name.replace("\0", "").strip()
    if not 0 < len(name) <= NAME_LENGTH:
        raise InputError(f"a name needs 1 to {NAME_LENGTH} characters", field="name")
    with drafts.locked(draft):
        if str(draft) not in (asked.was, name):
            raise InputError(f"it was renamed to “{draft}” elsewhere; press Enter to use yours", field="name")
        draft.name = "" if draft.item and name == draft.item.name else name


@endpoint()
def save(tab: Tab) -> dict[str, Any]:
    draft, seen = tab.draft, tab.model
    with drafts.locked(draft):
        current = tab.at == draft.head
        unseen = [] if current else changes(seen, drafts.model(draft))
        version, notice = saving.save(draft)
    if unseen:
        more = ", and more" * (len(unseen) > 1)
        tab.notices.append(f"It also holds what another tab changed. {unseen[0].removesuffix('.')}{more}.")
    tab.at = draft.head if current else tab.at
    tab.notices += [
        notice,
        "Source text that is not applied is kept, but is not in this version." * draft.texts.exists(),
    ]
    if tab.body(Leaving).leaving:
        for notice in filter(None, tab.notices):
            messages.warning(tab.request, notice)
    return {"run": reverse("runs:new", query={draft.kind: version.pk}), "page": version.get_absolute_url()}


@require_POST
def discard(request: HttpRequest, key: str) -> HttpResponse:
    draft = gate.editable_draft(request, key)
    target = draft.rival or draft.item or reverse(f"library:{draft.kind}")
    texts = ",".join(map(str, draft.texts.order_by("pk").values_list("pk", flat=True)))
    if (request.POST.get("at"), request.POST.get("texts", "")) != (str(draft.head), texts):
        messages.error(request, "The draft was not discarded: another tab has changed it since.")
        return redirect(draft)
    draft.delete()
    messages.success(request, "The draft was discarded.")
    return redirect(target)
