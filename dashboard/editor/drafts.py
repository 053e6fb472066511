"""Opening a draft, changing it, and stepping back and forth."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from threading import Condition
from typing import Any

from cachetools import LRUCache, cached
from django.db import transaction
from django.db.models import Max
from django.http import Http404
from django.utils import timezone

from dashboard.accounts.owned import Maker
from dashboard.editor.models import UNSAVED, Draft, Step
from dashboard.library import store
from dashboard.library.models import NAME_LENGTH, Version
from scheduler.editing import patches
from scheduler.editing.patches import Model
from scheduler.editing.reconcile import reconcile
from scheduler.figures.places import listed

KEEP_SAVED = timedelta(days=30)  # A draft with unsaved changes stays until it is discarded.
# Neighbouring steps share their jobs, so each costs little.
_models: LRUCache[tuple[str, int], Model] = LRUCache(8)
_turn = Condition()


@transaction.atomic
def begin(maker: Maker, model: Model) -> Draft:
    """A draft of something that is not in the library yet."""
    kind = type(model).__name__.lower()
    draft = _create(maker, kind=kind, name=model.name or f"New {kind}")
    draft.steps.create(number=0, label="Start", patch=patches.between(None, model))
    return draft


def resume(maker: Maker, version: Version) -> Draft:
    """The owner's unsaved draft of this version, or else a fresh one."""
    item = version.item
    return item.drafts.filter(UNSAVED, owner=maker.owner, saved_number=version.number).first() or _create(
        maker,
        kind=item.kind,
        item=item,
        base=version,
        saved_number=version.number,
        seen_number=item.latest.number,
    )


def _create(maker: Maker, **fields: Any) -> Draft:
    Draft.objects.filter(owner=maker.owner).exclude(UNSAVED).filter(
        updated_at__lt=timezone.now() - KEEP_SAVED
    ).delete()
    return Draft.objects.create(**maker._asdict(), **fields)


def model(draft: Draft, step: int | None = None) -> Any:
    """The Workload, Site or Tariff as it is now, or as it was at a step."""
    return _replayed(draft, draft.head if step is None else step)


# A page's views all ask at once; the later ones wait for what the first loads.
@cached(_models, lambda draft, step: (draft.pk, step), condition=_turn)
def _replayed(draft: Draft, step: int) -> Any:
    parents = dict(draft.steps.values_list("number", "parent"))
    if step and step not in parents:
        raise Http404
    path: list[int] = []
    at: int | None = step
    start = None
    while at is not None and at in parents and not (start := _known(draft, at)):
        path.append(at)
        at = parents[at]
    if start is None and draft.base:
        start = store.model(draft.base)
    stored = draft.steps.values_list("patch", flat=True)
    return patches.replay(start, (bytes(stored.get(number=number)) for number in reversed(path)))


def _known(draft: Draft, step: int) -> Model | None:
    with _turn:
        return _models.get((draft.pk, step))


def _remember(draft: Draft, step: int, model: Model) -> None:
    with _turn:
        _models[draft.pk, step] = model


@contextmanager
def locked(draft: Draft) -> Iterator[None]:
    """Two tabs take turns, and each sees what the other did."""
    with transaction.atomic():
        draft.refresh_from_db(from_queryset=Draft.objects.select_for_update())
        yield
        draft.save()


def change(draft: Draft, at: int, label: str, new: Model) -> str:
    """Record a change of step `at`. If another tab has moved on, keep both, and return a sentence on it."""
    with locked(draft):
        notice = ""
        if at != draft.head:
            both = reconcile(model(draft, at), new, model(draft))
            new, notice = both.model, "This draft was also changed in another tab. You now see both edits."
            if both.clashes:
                notice += f" Both changed {listed(both.clashes)}: this tab's stands, Undo gives the other."
        if new != model(draft):
            append(draft, label, new)
    return notice


def append(draft: Draft, label: str, new: Model, view: str = "", files: bytes = b"") -> None:
    """Add a step to a locked draft."""
    number = (draft.steps.aggregate(last=Max("number"))["last"] or 0) + 1
    patch, label = patches.between(model(draft), new), label.replace("\0", "")[:NAME_LENGTH]
    draft.steps.create(number=number, parent=draft.head, label=label, patch=patch, view=view, files=files)
    draft.head = number
    transaction.on_commit(lambda: _remember(draft, number, new))


def undo(draft: Draft) -> None:
    with locked(draft):
        if step := _undone(draft):
            draft.head = step.parent or 0


def redo(draft: Draft) -> None:
    with locked(draft):
        if step := _redone(draft):
            draft.head = step.number


def _undone(draft: Draft) -> Step | None:
    return draft.steps.defer("patch", "files").filter(number=draft.head, parent__isnull=False).first()


def _redone(draft: Draft) -> Step | None:
    return draft.steps.defer("patch", "files").filter(parent=draft.head).order_by("number").last()


def state(draft: Draft) -> dict[str, Any]:
    """What the editor's header shows."""
    return {
        "at": draft.head,
        "undo": str(_undone(draft) or ""),
        "redo": str(_redone(draft) or ""),
        "unsaved": draft.unsaved,
        "typed": bool(draft.typed),
        "version": draft.saved_number,
        "item": draft.item.get_absolute_url() if draft.item else "",
    }
