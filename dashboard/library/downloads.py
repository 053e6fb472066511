"""A version as it was uploaded, or written in another format, whose losses are shown first."""

import io
import zipfile

from django.http import FileResponse, Http404, HttpRequest, HttpResponse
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
    if not (chosen := request.GET.get("format")):
        return _original(version)
    try:
        written = _written(version, chosen)
    except InputError as error:
        return HttpResponse(str(error), content_type="text/plain; charset=utf-8", status=pages.UNPROCESSABLE)
    return _attachment(version.item.name.removesuffix(written.suffix) + written.suffix, written.data)


def _written(version: Version, chosen: str) -> formats.Written:
    model = store.model(version)
    if chosen not in formats.writers_for(model):
        raise Http404
    return formats.write(model, chosen)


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
