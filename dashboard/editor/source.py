"""A draft as text. Applying text changes only what was edited, so what a format cannot hold is kept."""

from typing import Any

import msgspec

from dashboard.editor import conflicts, drafts, files
from dashboard.editor.files import OWN
from dashboard.editor.models import Draft, Text
from dashboard.editor.tabs import Tab, endpoint
from dashboard.templatetags import format_title
from scheduler import formats
from scheduler.editing.patches import without_ids
from scheduler.editing.text_edit import applied
from scheduler.formats import Imported, Source
from scheduler.formats.identifying import format_of, is_binary
from scheduler.formats.source import Document
from scheduler.model.errors import InputError
from scheduler.model.workload import Workload

MAX_BYTES = 5 * 2**20
MAX_JOBS = 20_000  # Checked first, so that nobody waits for text that is then too long.
MODES = {"<": "xml", "{": "json"}  # By the first character; Ace's ini mode suits .conf and SWF comments.


class Choice(msgspec.Struct):
    view: str = ""
    file: int = 0
    kept: int = 0  # The id of a Text.


class Typed(Choice, kw_only=True):
    text: str
    step: int


def _views(draft: Draft, step: int) -> dict[str, str]:
    """Its own format comes first, for as long as the edits can be made in it."""
    model, start = drafts.model(draft, step), files.origin(draft, step)
    names = formats.writers_for(model)
    own = format_of(start.sources) if start and not is_binary(start.sources[0].data) else None
    # A draft's parts have ids, which an upload's lack.
    if start and own and (own.patcher or own.name in names or without_ids(start.model) == without_ids(model)):
        return {OWN: own.title} | {name: format_title(name) for name in names if name != own.name}
    return {name: format_title(name) for name in sorted(names, key="json".__ne__)}


def _shown(draft: Draft, step: int, view: str, model: Any = None) -> tuple[list[Source], list[str]]:
    """A step's files in one view, or those for another model, and what that view cannot hold."""
    typed = None if model else draft.steps.filter(number=step, view=view).first()
    model, start = model or drafts.model(draft, step), files.origin(draft, step) if view == OWN else None
    if isinstance(model, Workload) and len(model.jobs) > MAX_JOBS and not (start and start.model == model):
        raise _too_large(f"{MAX_JOBS:,} jobs")
    if view == OWN:
        own = files.holding(draft, start, model)
        return own.sources, own.losses
    written = formats.write(model, view)
    if typed:
        return files.typed_in(typed), written.losses
    return formats.read([Source(f"{draft}{written.suffix}", written.data)])[0].sources, written.losses


def _too_large(limit: str) -> InputError:
    return InputError(
        f"This is too large to edit as text here: the limit is {limit}. "
        "Use the other views, or download it, edit it on your computer and upload it again."
    )


@endpoint()
def show(tab: Tab) -> dict[str, Any]:
    draft, choice = tab.draft, tab.body(Choice)
    kept = draft.texts.filter(pk=choice.kept).first()
    step, view, index = (kept.step, kept.view, kept.file) if kept else (tab.at, choice.view, choice.file)
    views = _views(draft, step)
    views |= {view: format_title(view)} if kept and view not in views else {}
    view = view if view in views else next(iter(views))
    answer: dict[str, Any] = {"views": views, "view": view, "step": step, "kept": kept.pk if kept else 0}
    try:
        sources, losses = _shown(draft, step, view)
        index = index if 0 <= index < len(sources) else 0
        if len(sources[index].data) > MAX_BYTES:
            raise _too_large(f"{MAX_BYTES / 2**20:g} MB")
    except InputError as error:
        return answer | {"unavailable": error.cause}
    text = kept.text if kept else Document("", sources[index].data).editable
    answer |= {"files": [source.name for source in sources], "file": index, "text": text, "losses": losses}
    return answer | {"mode": MODES.get(text.lstrip()[:1], "ini"), "fault": kept and _fault(draft, kept)}


@endpoint()
def keep(tab: Tab) -> dict[str, Any]:
    """Store the text as typed, whatever it is, and say what is wrong with it."""
    typed = tab.body(Typed)
    if (
        typed.view not in (OWN, *formats.writers_for(drafts.model(tab.draft, typed.step)))
        or not 0 <= typed.file < 2**31
    ):
        raise InputError("there is no such file")
    if "\0" in typed.text:
        raise InputError("the text holds a NUL character", line=typed.text.split("\0")[0].count("\n") + 1)
    with drafts.locked(tab.draft):
        kept, _ = tab.draft.texts.get_or_create(
            step=typed.step, view=typed.view, file=typed.file, text=typed.text
        )
        tab.draft.texts.filter(pk=typed.kept).exclude(pk=kept.pk).delete()
    return {"kept": kept.pk, "fault": _fault(tab.draft, kept)}


@endpoint()
def revert(tab: Tab) -> None:
    tab.draft.texts.filter(pk=tab.body(Choice).kept).delete()


@endpoint()
def apply(tab: Tab) -> None:
    draft = tab.draft
    if not (kept := draft.texts.filter(pk=tab.body(Choice).kept).first()):
        return
    before, after, model = _read(draft, kept)
    if after.sources != before:
        plain = kept.step != draft.head and _data(_shown(draft, kept.step, kept.view, model)[0]) == _data(
            after.sources
        )
        tab.at = kept.step
        tab.change("Edit the source", model, conflicts.Typed(kept.view, files.packed(after.sources), plain))
        # The lines of a note move with the text, so only its words are compared.
        known = {note.partition(" (")[0] for note in files.only(draft.kind, before).notes}
        tab.notices += [note for note in after.notes if note.partition(" (")[0] not in known]
    kept.delete()


def _data(sources: list[Source]) -> list[bytes]:
    return [source.data for source in sources]


def _fault(draft: Draft, kept: Text) -> dict[str, Any] | None:
    try:
        _read(draft, kept)
    except InputError as error:
        return {"error": error.cause, "file": error.file, "line": error.line}
    return None


def _read(draft: Draft, kept: Text) -> tuple[list[Source], Imported, Any]:
    """The files that were shown, what is read from them as typed, and the draft's model with that edit."""
    before = _shown(draft, kept.step, kept.view)[0]
    if kept.file >= len(before):
        raise InputError("there is no such file")
    edited = list(before)
    edited[kept.file] = Document(before[kept.file].name, before[kept.file].data).retyped(kept.text)
    shown, after = (files.only(draft.kind, sources) for sources in (before, edited))
    return (
        before,
        after,
        applied(shown.model, after.model, drafts.model(draft, kept.step), format_title(shown.format)),
    )
