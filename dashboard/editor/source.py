"""A draft as text. Applying text changes only what was edited, so what a format cannot hold is kept."""

import zlib
from typing import Any

import msgspec

from dashboard.editor import drafts
from dashboard.editor.models import Draft
from dashboard.editor.tabs import Tab, endpoint
from dashboard.library import store
from dashboard.templatetags import format_title
from scheduler import formats
from scheduler.editing.reconcile import reconcile
from scheduler.figures.places import listed
from scheduler.formats import Imported, Source
from scheduler.model.errors import InputError
from scheduler.model.workload import Workload

MAX_BYTES = 5 * 2**20
MAX_JOBS = 20_000  # Checked first, so that nobody waits for text that is then too long.
MODES = {"<": "xml", "{": "json"}  # By the first character; Ace's ini mode suits .conf and SWF comments.
ORIGINAL = "original"


class Choice(msgspec.Struct):
    view: str = ""
    file: int = 0


class Typed(msgspec.Struct):
    view: str
    file: int
    text: str
    step: int  # The one whose text was edited.


def files(draft: Draft, step: int) -> tuple[str, list[Source]]:
    """The view and the files from which a step was read; none if it was made in another way."""
    if step == 0 and draft.base:
        return ORIGINAL, store.sources(draft.base)
    view, packed = draft.steps.values_list("view", "files").get(number=step)
    return view, msgspec.msgpack.decode(zlib.decompress(packed), type=list[Source]) if view else []


def _shown(draft: Draft, step: int, view: str) -> tuple[list[Source], list[str]]:
    """A step's files in one view, and what that view cannot hold."""
    model = drafts.model(draft, step)
    own_view, sources = files(draft, step)
    if view == own_view == ORIGINAL:
        return sources, []
    if isinstance(model, Workload) and len(model.jobs) > MAX_JOBS:
        raise _too_large(f"{MAX_JOBS:,} jobs")
    written = formats.write(model, view)
    if view != own_view:
        sources = formats.read([Source(f"{draft}{written.suffix}", written.data)])[0].sources
    return sources, written.losses


def _too_large(limit: str) -> InputError:
    return InputError(
        f"This is too large to edit as text here: the limit is {limit}. "
        "Use the other views, or download it, edit it on your computer and upload it again."
    )


@endpoint()
def show(tab: Tab) -> dict[str, Any]:
    draft, choice = tab.draft, tab.body(Choice)
    typed = msgspec.convert(draft.typed, Typed) if draft.typed else None
    step, view, index = (
        (typed.step, typed.view, typed.file) if typed else (draft.head, choice.view, choice.file)
    )
    own_view = files(draft, step)[0]
    views = {name: format_title(name) for name in formats.writers_for(drafts.model(draft, step))}
    if own_view == ORIGINAL:
        views = {ORIGINAL: "As uploaded"} | views
    view = view if view in views else own_view or "json"
    answer = {"views": views, "view": view, "step": step}
    try:
        sources, losses = _shown(draft, step, view)
        index = index if 0 <= index < len(sources) else 0
        if len(sources[index].data) > MAX_BYTES:
            raise _too_large(f"{MAX_BYTES / 2**20:g} MB")
    except InputError as error:
        return answer | {"unavailable": error.cause}
    text = typed.text if typed else formats.decode(sources[index].data)
    names = [source.name for source in sources]
    mode = MODES.get(text.lstrip()[:1], "ini")
    return answer | {"files": names, "file": index, "text": text, "mode": mode, "losses": losses}


@endpoint()
def keep(tab: Tab) -> None:
    """Store the text as typed, whatever it is, and say what is wrong with it."""
    typed = tab.body(Typed)
    drafts.model(tab.draft, typed.step)
    if "\0" in typed.text:
        raise InputError("the text holds a NUL character", line=typed.text.split("\0")[0].count("\n") + 1)
    with drafts.locked(tab.draft):
        tab.draft.typed = msgspec.to_builtins(typed)
    _read(tab.draft, typed)


@endpoint()
def revert(tab: Tab) -> None:
    with drafts.locked(tab.draft):
        tab.draft.typed = {}


@endpoint()
def apply(tab: Tab) -> None:
    tab.notices.append(apply_typed(tab.draft))


def apply_typed(draft: Draft) -> str:
    """Make a step of the text that was kept, if there is any. Returns a sentence on what it overrode."""
    with drafts.locked(draft):
        if not draft.typed:
            return ""
        typed = msgspec.convert(draft.typed, Typed)
        before, after = _read(draft, typed)
        both = reconcile(only(draft.kind, before).model, after.model, drafts.model(draft))
        packed = zlib.compress(msgspec.msgpack.encode(after.sources), 1)
        # Text typed over an earlier step lacks the later changes, so it cannot stand for the new step.
        kept = (typed.view, packed) if typed.step == draft.head else ("", b"")
        drafts.append(draft, "Edit the source", both.model, *kept)
        draft.typed = {}
    notes = [*after.notes]
    if both.clashes:
        notes.append(
            f"Your text replaces details of {listed(both.clashes)} that it did not show. "
            "Undo brings them back."
        )
    return " ".join(notes)


def _read(draft: Draft, typed: Typed) -> tuple[list[Source], Imported]:
    before = _shown(draft, typed.step, typed.view)[0]
    if not 0 <= typed.file < len(before):
        raise InputError("there is no such file")
    # A reader takes a last line without its end for one that was cut short, which typed text is not.
    text, edited = typed.text.replace("\r\n", "\n").removesuffix("\n") + "\n", list(before)
    # The byte-order mark outranks an XML declaration that still names the file's old encoding.
    edited[typed.file] = Source(
        before[typed.file].name, text.encode("utf-8" if text.isascii() else "utf-8-sig")
    )
    return before, only(draft.kind, edited)


def only(kind: str, sources: list[Source]) -> Imported:
    imports = formats.read(sources)
    if [imported.kind for imported in imports] != [kind]:
        raise InputError(f"The text no longer describes one {kind}. To add something else, upload it.")
    return imports[0]
