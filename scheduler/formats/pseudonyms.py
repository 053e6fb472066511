"""Imports that no longer say who ran what."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from scheduler.formats import json_format
from scheduler.formats.reading import Imported
from scheduler.formats.source import Source
from scheduler.model.workload import Job, Workload

_STEMS = {"user": "user", "group": "group", "account": "account", "name": "job"}
_NOTE = (
    "Users, groups, accounts and job names were replaced by pseudonyms. Job ids, queues, QoS and node names "
    "are as they were. The description, extra data and the original file were not kept."
)


def with_pseudonyms(imports: Sequence[Imported]) -> list[Imported]:
    """Names are numbered as they appear, so nothing leads back to them. One call has one numbering."""
    known: dict[str, dict[str, str]] = defaultdict(dict)

    def renamed(job: Job) -> Job:
        names: dict[str, Any] = {
            field: known[field].setdefault(name, f"{stem}{len(known[field]) + 1}")
            for field, stem in _STEMS.items()
            if (name := getattr(job, field))
        }
        return replace(job, extra=None, **names)

    def hidden(imported: Imported) -> Imported:
        model, notes = imported.model, imported.notes
        if isinstance(model, Workload):
            model = replace(model, jobs=tuple(map(renamed, model.jobs)), description="", extra=None)
            notes = [*notes, _NOTE]
        # No original is kept: even a list of nodes can say who drained one, and why.
        sources = [Source(f"{imported.kind}.json", json_format.dumps(model))]
        return dataclasses.replace(imported, model=model, notes=notes, sources=sources)

    return list(map(hidden, imports))
