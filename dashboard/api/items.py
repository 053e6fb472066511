"""The library: workloads, sites, tariffs and telemetry."""

import time
from datetime import datetime
from typing import Annotated, Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from ninja import File, Query, Router, Status, UploadedFile
from ninja.errors import HttpError
from pydantic import BaseModel, Field

from dashboard.accounts import gate, trash
from dashboard.api.common import FILE, ID, Id, InProject, Page, Paging, Word, answers
from dashboard.library import background, downloads, models, store, uploads
from dashboard.operations import health
from scheduler import formats
from scheduler.model.errors import InputError

router = Router()
Reference = Annotated[
    str,
    Field(
        pattern=f"^{ID}(@[0-9]{{1,8}})?$",
        description="An item's id for its latest version, or `id@2` for its second.",
    ),
]


class Item(BaseModel):
    id: str
    kind: models.Kind
    name: str
    version: int = Field(description="The number of the latest.")
    report: dict[str, Any] = Field(description="What was read, as `rackcast inspect --json` gives it.")
    updated_at: datetime


class Reading(InProject):
    columns: list[str] = Field([], description="For a CSV file with its own headings, as for `--columns`.")
    pseudonyms: bool = Field(False, description="Replace user and job names. The original is not stored.")


class Search(Paging, InProject):
    kind: models.Kind | None = None


def _shown(item: models.Item) -> Item:
    latest = item.latest
    return Item(
        id=item.pk,
        kind=models.Kind(item.kind),
        name=item.name,
        version=latest.number,
        report=latest.facts,
        updated_at=item.updated_at,
    )


def reference(version: models.Version | None) -> str | None:
    return f"{version.item_id}@{version.number}" if version else None


def referred(request: HttpRequest, kind: str, text: str) -> models.Version:
    key, _, number = text.partition("@")
    if kind == models.Kind.WORKLOAD:  # A run goes where its workload is.
        gate.follow(request, key)
    versions = gate.versions(request).filter(item=key, item__kind=kind)
    # A run's inputs outlive their deletion, and its references go on working.
    if found := (versions.filter(number=number) if number else versions.filter(item__listed=True)).first():
        return found
    raise InputError(f"you have no {kind} {text}", field=kind)


def _wait_for(request: HttpRequest, large: models.Upload) -> list[models.Version]:
    while not large.finished_at:
        if not large.step and not health.worker_seen():
            background.cancel(large)
            raise HttpError(503, "An upload of this size is read by a worker, and none is running.")
        time.sleep(0.2)
        large = gate.own_upload(request, large.pk)
    if large.error:
        raise InputError(large.error)
    return list(gate.versions(request).filter(pk__in=large.version_ids).order_by("created_at"))


@router.post("", response=answers(201, Page[Item], 503, 507), operation_id="upload")
def upload(request: HttpRequest, files: File[list[UploadedFile]], how: Query[Reading]) -> Any:
    """Formats are told by content. Files that belong together become one item. All are stored, or none."""
    try:
        received = uploads.receive(gate.maker(request), files, how.columns, how.pseudonyms)
    except OSError as error:
        raise HttpError(507, f"The server could not write the files: {error.strerror}.") from None
    versions = _wait_for(request, received) if isinstance(received, models.Upload) else received
    made = [_shown(version.item) for version in versions]
    return Status(201, {"count": len(made), "results": made})


@router.get("", response=answers(200, Page[Item]), operation_id="list_items")
def list_items(request: HttpRequest, search: Query[Search]) -> Any:
    """The most recently changed come first."""
    found = gate.items(request).prefetch_related("versions")
    return search.of(found.filter(kind=search.kind) if search.kind else found, _shown)


@router.get("/{id}", response=answers(200, Item), operation_id="get_item")
def get_item(request: HttpRequest, id: Id) -> Any:
    return _shown(gate.viewable_item(request, id))


@router.delete("/{id}", response=answers(204, None), operation_id="delete_item")
def delete_item(request: HttpRequest, id: Id) -> Any:
    """It goes to the bin. Runs keep the versions that they used."""
    trash.put(gate.editable_item(request, id))
    return Status(204, None)


@router.get("/{id}/file", response=answers(200, None), operation_id="download_item", openapi_extra=FILE)
def download_item(
    request: HttpRequest, id: Id, format: Word = "", version: int | None = None
) -> HttpResponseBase:
    """As uploaded, or in a `format` such as `json`, `swf` or `dcworms`. Only `json` holds everything."""
    chosen = gate.viewable_item(request, id).version(None if version is None else str(version))
    if format and format not in (writers := formats.writers_for(store.model(chosen))):
        raise InputError(f"it can be written as {', '.join(writers)}", field="format")
    answer = downloads.download(request, id)
    if isinstance(answer, HttpResponse):  # Not a file, but the reason why there is none.
        raise InputError(answer.text, field="format")
    return answer
