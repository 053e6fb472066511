"""Editing one of a version's files as text, or its model as our JSON, into a new version."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from dashboard import pages
from dashboard.accounts import gate
from dashboard.library import downloads, store
from dashboard.library.models import Version
from scheduler import formats
from scheduler.formats import Imported, Source
from scheduler.formats.report import Report
from scheduler.formats.source import Document, Unpacker
from scheduler.model.errors import InputError

MAX_BYTES = 5 * 2**20
AS_JSON = "json"


@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, key: str) -> HttpResponse:
    item = gate.editable_item(request, key)
    version = item.version(request.GET.get("version"))
    unpacker = Unpacker()
    files = [document for source in store.sources(version) for document in unpacker.open(source)]
    file = request.GET.get("file", "0")
    if file == AS_JSON:
        stored = Source(f"{item.kind}.json", version.model_json())
        documents = unpacker.open(stored)
        edited = documents[0]
    elif file in map(str, range(len(files))):
        documents, edited = files, files[int(file)]
    else:
        raise Http404
    context = {"section": item.kind, "item": item, "version": version, "files": files, "file": file}
    context |= {"mode": _mode(edited), "limit": MAX_BYTES}
    if request.method == "GET":
        return render(request, "editor/source.html", context | _opened(edited))

    text = request.POST.get("text", "").replace("\r\n", "\n")
    try:
        imported = _same_item(version, formats.read(_replaced(documents, edited, text)))
    except InputError as error:
        here = error.file in (None, edited.name, edited.name.removesuffix(".gz"))
        context |= {"text": text, "error": error, "line": error.line if here else None}
        return render(request, "editor/source.html", context, status=pages.UNPROCESSABLE)
    saved = store.add_version(item, imported)
    messages.success(request, f"Saved as version {saved.number}.")
    if saved.number != version.number + 1:
        messages.warning(
            request,
            f"You edited version {version.number}. The versions after it are kept, "
            "but their changes are not in this one.",
        )
    return redirect(item)


def _opened(document: Document) -> dict[str, object]:
    if len(document.data) > MAX_BYTES:
        return {"text": None}
    report = Report()
    try:
        return {"text": document.text(report), "notes": report.notes()}
    except InputError:
        return {"text": None, "binary": True}


def _mode(document: Document) -> str:
    if document.root:
        return "xml"
    return "json" if document.head.lstrip().startswith("{") else "ini"


def _replaced(documents: list[Document], edited: Document, text: str) -> list[Source]:
    """The version's files, with the text in place of one. A zip stays a zip."""
    # The byte-order mark outranks an XML declaration that still names the file's old encoding.
    data = text.encode("utf-8" if text.isascii() else "utf-8-sig")
    old = edited.source
    if edited.archived:
        members = [
            Source(each.name.removeprefix(f"{old.name}/"), data if each is edited else each.data)
            for each in documents
            if each.source is old
        ]
        new = Source(old.name, downloads.zipped(members))
    else:
        new = Source(old.name.removesuffix(".gz"), data)
    return [new if source is old else source for source in dict.fromkeys(each.source for each in documents)]


def _same_item(version: Version, imports: list[Imported]) -> Imported:
    kind = version.item.kind
    fitting = [imported for imported in imports if imported.kind == kind]
    if len(fitting) > 1:
        fitting = [imported for imported in fitting if imported.name == version.facts["name"]]
    if len(fitting) != 1:
        raise InputError(f"The text no longer describes one {kind}. To add something else, upload it.")
    return fitting[0]
