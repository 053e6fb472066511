"""What changed from one version to another, and going back to one."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from dashboard.accounts import gate
from dashboard.editor import saving
from dashboard.editor.kinds import EDITORS
from dashboard.library import store
from scheduler.model.errors import InputError


@require_safe
def history(request: HttpRequest, key: str) -> HttpResponse:
    item = gate.viewable_item(request, key)
    if item.kind not in EDITORS:
        raise Http404
    version = item.version(request.GET.get("version"))
    against = request.GET.get("against")
    other = item.version(against) if against else item.versions.filter(number__lt=version.number).first()
    context = {"section": item.kind, "item": item, "version": version, "other": other}
    if other:
        old, new = store.model(other), store.model(version)
        context["changes"] = [] if old == new else EDITORS[item.kind].difference(old, new) or ["It changed."]
    return render(request, "editor/history.html", context)


@require_POST
def restore(request: HttpRequest, key: str) -> HttpResponse:
    item = gate.editable_item(request, key)
    version = item.version(request.POST.get("version"))
    try:
        messages.success(
            request, f"Version {version.number} is back, as version {saving.restore(version).number}."
        )
    except InputError as error:
        messages.error(request, f"It was not restored: {error}.")
    return redirect(item)
