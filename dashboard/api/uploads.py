"""Uploads that were large enough to be left to a worker."""

from typing import Any

from django.http import HttpRequest
from ninja import Router, Status

from dashboard.accounts import gate
from dashboard.api import items
from dashboard.api.common import Id, Page, answers
from dashboard.library import background
from scheduler.model.errors import InputError

router = Router()


@router.get(
    "/{id}", response=answers(200, Page[items.Item]) | {202: items.Pending}, operation_id="get_upload"
)
def get_upload(request: HttpRequest, id: Id) -> Any:
    """202 until it is read. Then, for a day, the items or the refusal, as a small upload gives at once."""
    upload = gate.own_upload(request, id)
    if not upload.finished_at:
        return items.pending(upload)
    if upload.error:
        raise InputError(upload.error)
    return items.made(list(gate.named_versions(request, upload.version_ids).order_by("created_at")))


@router.delete("/{id}", response=answers(204, None), operation_id="delete_upload")
def delete_upload(request: HttpRequest, id: Id) -> Any:
    """Stop reading it, and store nothing. One that has ended stays as it is."""
    background.cancel(gate.own_upload(request, id))
    return Status(204, None)
