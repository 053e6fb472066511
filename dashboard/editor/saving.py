"""From a draft to a version."""

from dataclasses import replace
from typing import Any

import msgspec

from dashboard.editor import drafts, source
from dashboard.editor.models import Draft
from dashboard.library import store
from dashboard.library.models import Version
from dashboard.library.parcels import Parcel
from scheduler.editing.reconcile import reconcile
from scheduler.figures.places import listed
from scheduler.formats import Imported, Source, json_format


def save(draft: Draft) -> tuple[Version, list[str]]:
    """The version that now holds the draft, and what its user should know."""
    notices = [source.apply_typed(draft)]
    with drafts.locked(draft):
        if draft.item is None:
            [version] = store.add(draft.maker, [Parcel.of(replace(_imported(draft), name=draft.name))])
        elif not draft.unsaved:
            return draft.item.versions.get(number=draft.saved_number), notices
        else:
            draft.item.save(update_fields=["updated_at"])  # Locks it: no version slips in after the check.
            notices.append(_catch_up(draft, draft.item.latest))
            version = store.add_version(draft.item, _imported(draft))
        draft.item, draft.saved_step = version.item, draft.head
        draft.saved_number = draft.seen_number = version.number
    return version, notices


def _catch_up(draft: Draft, latest: Version) -> str:
    """Take in what was saved elsewhere since this draft was opened."""
    if latest.number == draft.seen_number:
        if draft.saved_number == latest.number:
            return ""
        return f"You edited version {draft.saved_number}. Later versions are kept, but are not in this one."
    seen = latest.item.versions.get(number=draft.seen_number)
    both = reconcile(store.model(seen), drafts.model(draft), store.model(latest))
    drafts.append(draft, f"Take in version {latest.number}", both.model)
    caught = f"Version {latest.number} was saved elsewhere while you were editing."
    if not both.clashes:
        return f"{caught} This version holds both edits."
    return (
        f"{caught} Both changed {listed(both.clashes)}: this version has your edit of that, "
        f"and version {latest.number} keeps the other."
    )


def _imported(draft: Draft) -> Imported:
    """With the files as they were typed where those say everything, else with our JSON."""
    model: Any = drafts.model(draft)
    if sources := source.files(draft, draft.head)[1]:
        imported = source.only(draft.kind, sources)
        if msgspec.structs.replace(imported.model, name=model.name) == model:
            return imported
    if not model.name:
        model = msgspec.structs.replace(model, name=str(draft))
    kind: Any = draft.kind
    return Imported(
        str(draft), kind, "json", model, [], 0, [Source(f"{draft}.json", json_format.dumps(model))]
    )


def restore(version: Version) -> Version:
    """An earlier version once more, as the latest."""
    facts, kind = version.facts, version.facts["kind"]
    model, sources = store.model(version), store.sources(version)
    again = Imported(facts["name"], kind, facts["format"], model, facts["notes"], facts["skipped"], sources)
    return store.add_version(version.item, again)
