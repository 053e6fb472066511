"""How two sites differ, in sentences."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import zip_longest
from typing import Any

import msgspec

from scheduler.hardware.fields import FIELDS, NESTED, Field, title
from scheduler.hardware.parts import Part, alone
from scheduler.hardware.slurm_difference import Change, slurm_changes
from scheduler.model import units
from scheduler.model.base import Record
from scheduler.model.site import Node, Site

MOST_LINES = 200
# Parts are paired by the first of these in which they agree: id, all, name, all but the name, and sort.
_LIKENESSES: tuple[Callable[[Part], Hashable], ...] = (
    lambda part: part.id or id(part),
    lambda part: _spelling(part, part.name),
    lambda part: (type(part), part.name or id(part)),
    lambda part: _spelling(part, ""),
    lambda part: (type(part), part.name and id(part)),
)


def difference(before: Site, after: Site) -> list[str]:
    """The totals first, then the Slurm configuration. A change made to many parts is one line."""
    totals = [
        f"{label} in all: {old:,} → {new:,}"
        for label in ("Nodes", "Cores", "GPUs")
        if (old := getattr(before, label.lower())) != (new := getattr(after, label.lower()))
    ]
    sorts = [*slurm_changes(before.slurm, after.slurm), _tree(before, after, "")]
    lines = [line for changes in sorts for line in _lines(changes)]
    rest = len(lines) - MOST_LINES
    return totals + lines[:MOST_LINES] + [f"and {rest:,} more changes"] * (rest > 0)


def _lines(changes: Iterable[Change]) -> list[str]:
    places: dict[str, list[str]] = defaultdict(list)
    for where, what in changes:
        places[what].append(where or "Site")
    return [f"{_few(where)}: {what}" for what, where in places.items()]


def _few(places: list[str]) -> str:
    return ", ".join(places) if len(places) <= 3 else f"{places[0]} and {len(places) - 1:,} others"


def _tree(before: Site | Part, after: Site | Part, where: str) -> Iterator[Change]:
    yield from ((where, what) for what in _record(before, after))
    if isinstance(before, Node) or isinstance(after, Node):
        return
    pairs = paired(before.children, after.children)
    kept, prefix = set(pairs.values()), f"{where} / " if where else ""
    for index, part in enumerate(before.children):
        if index not in kept:
            yield prefix + title(part), f"removed ({_size(part)})"
    for index, part in enumerate(after.children):
        if index not in pairs:
            yield prefix + title(part), f"added ({_size(part)})"
        elif before.children[pairs[index]] != part:
            yield from _tree(before.children[pairs[index]], part, prefix + title(part))
    if [pairs[index] for index in sorted(pairs)] != sorted(kept):
        yield where, "its parts are in another order"


def _spelling(part: Part, name: str) -> bytes:
    inside = () if isinstance(part, Node) else [_spelling(each, each.name) for each in part.children]
    return msgspec.msgpack.encode([msgspec.structs.replace(alone(part), name=name, id=""), inside])


def paired(old: tuple[Part, ...], new: tuple[Part, ...]) -> dict[int, int]:
    """For each new part that was there before, its old index."""
    pairs: dict[int, int] = {}
    for likeness in _LIKENESSES:
        taken, waiting = set(pairs.values()), defaultdict[Hashable, deque[int]](deque)
        for index, part in enumerate(old):
            if index not in taken:
                waiting[likeness(part)].append(index)
        for index, part in enumerate(new):
            if index not in pairs and (alike := waiting[likeness(part)]):
                pairs[index] = alike.popleft()
    return pairs


def nodes_in(part: Part) -> int:
    return part.count * (1 if isinstance(part, Node) else sum(map(nodes_in, part.children)))


def _size(part: Part) -> str:
    return units.counted(nodes_in(part), "node")


def _record(before: Record, after: Record, prefix: str = "") -> Iterator[str]:
    for name, field in FIELDS[type(after)].items():
        if (old := getattr(before, name)) != (new := getattr(after, name)):
            yield f"{prefix}{field.label} {_said(field, old)} → {_said(field, new)}"
    for name, nested in NESTED.get(type(after), {}).items():
        olds, news = (nested.records(getattr(record, name)) for record in (before, after))
        counts = f"{len(olds)} → {len(news)}"
        if len(olds) != len(news):  # The others only moved up or down.
            olds, news = tuple(r for r in olds if r not in news), tuple(r for r in news if r not in olds)
            if not olds and not news:
                yield f"{prefix}{nested.noun} entries {counts}"
        for old, new in zip_longest(olds, news):
            noun = f"{prefix}{nested.noun} {_name(old or new)}".strip()
            if old and new:
                yield from _record(old, new, f"{noun}, ")
            else:
                yield f"{noun} {'removed' if old else 'added'}"


def _name(record: Record) -> str:
    if count := getattr(record, "count", None):
        return f"{count} × {getattr(record, 'model', '') or 'unnamed'}"
    return f"to {record.to}" if hasattr(record, "to") else getattr(record, "name", "")


def _said(field: Field, value: Any) -> str:
    text = field.text(value).replace("\n", "; ")
    return f"{text} {field.notation.unit}".strip() if text else "not set"
