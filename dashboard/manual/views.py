"""The manual. It holds nothing of any installation's, so the reader of a share link may open it too."""

from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dashboard.manual import pages


@require_safe
def page(request: HttpRequest, name: str = pages.CONTENTS) -> HttpResponse:
    if not (source := pages.sources().get(name)):
        raise Http404("The manual has no such page.")
    return render(request, "manual.html", {"page": pages.rendered(source.read_text("utf-8")), "name": name})


@require_safe
def image(request: HttpRequest, name: str) -> FileResponse:
    if not (path := pages.images().get(name)):
        raise Http404("The manual has no such image.")
    return FileResponse(path.open("rb"))
