"""Editing one of a version's files as text, or its model as our JSON, into a new version."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from dashboard import pages
from dashboard.accounts import gate
from dashboard.library import store
from dashboard.library.models import Version
from scheduler import formats
from scheduler.formats import Imported, Source
from scheduler.model.errors import InputError

MAX_BYTES = 5 * 2**20
MODES = {"<": "xml", "{": "json"}  # By the first character; Ace's ini mode suits .conf and SWF comments.


@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, key: str) -> HttpResponse:
    item = gate.editable_item(request, key)
    version = item.version(request.GET.get("version"))
    file = request.GET.get("file", "0")
    sources, index = _files(version, file)
    context: dict[str, Any] = {"section": item.kind, "item": item, "version": version, "file": file}
    if request.method == "GET":
        data = sources[index].data
        context |= _shown(formats.decode(data)) if len(data) <= MAX_BYTES else {"limit": MAX_BYTES}
        return render(request, "editor/source.html", context)

    text, name = request.POST.get("text", "").replace("\r\n", "\n"), sources[index].name
    # The byte-order mark outranks an XML declaration that still names the file's old encoding.
    sources[index] = Source(name, text.encode("utf-8" if text.isascii() else "utf-8-sig"))
    try:
        saved = store.add_version(item, _only(item.kind, formats.read(sources)))
    except InputError as error:
        context |= _shown(text) | {"error": error, "line": error.line if error.file == name else None}
        return render(request, "editor/source.html", context, status=pages.UNPROCESSABLE)
    messages.success(request, f"Saved as version {saved.number}.")
    if saved.number != version.number + 1:
        later = "The versions after it are kept, but their changes are not in this one."
        messages.warning(request, f"You edited version {version.number}. {later}")
    return redirect(item)


def _files(version: Version, file: str) -> tuple[list[Source], int]:
    """The files to read again, and which of them is edited."""
    if file == "json":
        return [Source(f"{version.item.kind}.json", version.model_json())], 0
    if file not in map(str, range(len(version.file_names))):
        raise Http404
    return store.sources(version), int(file)


def _shown(text: str) -> dict[str, Any]:
    return {"text": text, "mode": MODES.get(text.lstrip()[:1], "ini")}


def _only(kind: str, imports: list[Imported]) -> Imported:
    if [imported.kind for imported in imports] != [kind]:
        raise InputError(f"The text no longer describes one {kind}. To add something else, upload it.")
    return imports[0]
