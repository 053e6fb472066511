"""Uploading several files at once, and the report on what was read."""

import logging
from collections.abc import Sequence
from http import HTTPStatus

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from dashboard import pages
from dashboard.accounts import gate
from dashboard.accounts.models import User
from dashboard.library import store
from dashboard.library.columns import Question
from dashboard.library.models import Version
from scheduler import formats
from scheduler.formats.sheet.mapping import Mapping, UnknownColumns
from scheduler.model import units
from scheduler.model.errors import InputError

log = logging.getLogger(__name__)


@require_http_methods(["GET", "POST"])
def upload(request: HttpRequest) -> HttpResponse:
    if request.method == "GET":
        return render(request, "library/upload.html")
    question = Question.answered(request.POST) if "sample" in request.POST else None
    mappings = [*question.settled, str(question.mapping)] if question else []
    try:
        versions = receive(
            gate.user(request), request.FILES.getlist("files"), mappings, "pseudonyms" in request.POST
        )
    except UnknownColumns as unknown:
        return Question.about(unknown, mappings).page(request, status=pages.UNPROCESSABLE)
    except InputError as error:
        if question:
            return question.page(request, str(error), pages.UNPROCESSABLE)
        return render(request, "library/upload.html", {"error": str(error)}, status=pages.UNPROCESSABLE)
    except OSError as error:
        log.exception("An upload could not be stored")
        cause = f"The server could not write the files: {error.strerror}."
        return render(
            request, "library/upload.html", {"error": cause}, status=HTTPStatus.INSUFFICIENT_STORAGE
        )
    return redirect(reverse("library:report", query={"of": [version.pk for version in versions]}))


def receive(
    owner: User, files: "Sequence[UploadedFile[bytes]]", columns: Sequence[str] = (), pseudonyms: bool = False
) -> list[Version]:
    """All of the files into the library, or none. `columns` explain CSV files with other headings."""
    mappings = [Mapping.parse(text) for text in columns]
    beside = [mapping.source(f"{mapping.kind}.columns") for mapping in mappings]
    imports = formats.read([*_sources(files), *beside])
    return store.add(owner, formats.with_pseudonyms(imports) if pseudonyms else imports)


def _sources(files: "Sequence[UploadedFile[bytes]]") -> list[formats.Source]:
    if not files:
        raise InputError("Choose at least one file.")
    total_mb = sum(file.size or 0 for file in files) / 2**20
    if total_mb > settings.MAX_UPLOAD_MB:
        raise InputError(
            f"the upload is {units.memory(total_mb)}, and the limit is {settings.MAX_UPLOAD_MB} MB. "
            "Compress it with gzip, or raise RACKCAST_MAX_UPLOAD_MB on the server.",
            file=max(files, key=lambda file: file.size or 0).name,
        )
    return [formats.Source(file.name or "upload", file.read()) for file in files]


@require_safe
def report(request: HttpRequest) -> HttpResponse:
    found = gate.versions(request).filter(pk__in=request.GET.getlist("of"), item__listed=True)
    versions = list(found.order_by("created_at"))
    if not versions:
        raise Http404
    # Files that came together are meant to run together: the first of each kind is preselected.
    together = {version.item.kind: version.pk for version in reversed(versions)}
    together.pop("telemetry", None)
    context = {
        "versions": versions,
        "runnable": bool(together),
        "run_url": reverse("runs:new", query=together),
    }
    return render(request, "library/report.html", context)
