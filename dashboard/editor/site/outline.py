"""The rows of the tree. However large the site, they are few: long lists show the part near the choice."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from scheduler.hardware.difference import nodes_in
from scheduler.hardware.fields import title
from scheduler.hardware.parts import Part, Place, walk
from scheduler.model.site import Group, Node, Site
from scheduler.model.units import counted

PAGE = 20
ALL_OPEN_UP_TO = 40  # Parts; in a larger site only the groups around the choice are open.
_WEIGHT = re.compile(r"\bweight\s*[=:]?\s*(\d{1,10})\b", re.I)


class Row(NamedTuple):
    key: str
    depth: int
    title: str
    note: str = ""
    icon: str = ""


def rows(site: Site, chosen: Place, search: str) -> list[Row]:
    if search.strip():
        words, weights = _WEIGHT.sub(" ", search).casefold().split(), set(map(int, _WEIGHT.findall(search)))
        found = [(at, part) for at, part in walk(site) if _matches(part, words, weights)]
        last = f"{len(found) - PAGE:,} more match" if found else "Nothing matches"
        shown = [_row(at, part)._replace(depth=1) for at, part in found[:PAGE]]
        return shown + [Row("", 1, last)] * (not 0 < len(found) <= PAGE)
    small = not any(islice(walk(site), ALL_OPEN_UP_TO, None))
    return list(_below(site, (), chosen, small))


def _matches(part: Part, words: list[str], weights: set[int]) -> bool:
    """A weight is matched whole: 1 is not 10."""
    if weights and not (isinstance(part, Node) and part.weight in weights):
        return False
    text = _searched(part)
    return all(word in text for word in words)


def _searched(part: Part) -> str:
    if isinstance(part, Group):
        return f"{part.name} {part.kind}".casefold()
    models = [*(each.model for each in part.processors), *(each.model for each in part.gpus)]
    return " ".join([title(part), part.category, *part.partitions, *part.features, *models]).casefold()


def _row(place: Place, part: Part) -> Row:
    if isinstance(part, Node):
        return Row(part.id, len(place), title(part), f"× {part.count:,}" * (part.count > 1), "node")
    each = nodes_in(part) // part.count
    note = f"{part.count:,} × " * (part.count > 1) + counted(each, "node")
    return Row(part.id, len(place), title(part), note, "rack")


def _below(holder: Site | Group, place: Place, chosen: Place, small: bool) -> Iterator[Row]:
    depth, inside = len(place), chosen[: len(place)] == place and len(chosen) > len(place)
    first = chosen[depth] // PAGE * PAGE if inside and not small else 0
    end = len(holder.children) if small else first + PAGE
    if first:
        yield Row(holder.children[first - 1].id, depth + 1, f"{first:,} earlier…")
    for index, part in enumerate(holder.children[first:end], first):
        at = (*place, index)
        yield _row(at, part)
        if isinstance(part, Group) and (small or chosen[: len(at)] == at or len(holder.children) == 1):
            yield from _below(part, at, chosen, small)
    if end < len(holder.children):
        yield Row(holder.children[end].id, depth + 1, f"{len(holder.children) - end:,} more…")
