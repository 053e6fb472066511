"""A version as it was uploaded, or written in another format, whose losses are shown first."""

import io
import zipfile

from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dashboard import pages
from dashboard.accounts import gate
from dashboard.library import store
from dashboard.library.models import Version
from scheduler import formats
from scheduler.formats.source import base_name
from scheduler.model.errors import InputError


@require_safe
def losses(request: HttpRequest, key: str) -> HttpResponse:
    version = gate.viewable_item(request, key).version(request.GET.get("version"))
    chosen = request.GET.get("format", "")
    context: dict[str, object] = {"version": version, "format": chosen}
    try:
        context["losses"] = _written(version, chosen).losses if chosen else []
    except InputError as error:
        context["error"] = str(error)
    return render(request, "library/losses.html", context)


@require_safe
def download(request: HttpRequest, key: str) -> HttpResponseBase:
    version = gate.viewable_item(request, key).version(request.GET.get("version"))
    try:
        return file(version, request.GET.get("format", ""))
    except InputError as error:
        return pages.refusal(error)


def file(version: Version, chosen: str) -> FileResponse:
    if not chosen:
        return _original(version)
    written = _written(version, chosen)
    return _attachment(version.item.name.removesuffix(written.suffix) + written.suffix, written.data)


def _written(version: Version, chosen: str) -> formats.Written:
    model = store.model(version)
    if chosen.lower() not in (writers := formats.writers_for(model)):
        raise InputError(f"it can be written as {', '.join(writers)}", field="format")
    return formats.write(model, chosen.lower())


def _original(version: Version) -> FileResponse:
    sources = store.sources(version)
    if len(sources) == 1:
        return _attachment(base_name(sources[0].name), sources[0].data)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for source in sources:
            archive.writestr(source.name, source.data)
    return _attachment(f"{version.item.name}.zip", packed.getvalue())


def _attachment(name: str, data: bytes) -> FileResponse:
    name = "".join(letter if letter.isprintable() and letter not in "/\\" else "_" for letter in name)
    return FileResponse(
        io.BytesIO(data), as_attachment=True, filename=name, content_type="application/octet-stream"
    )
