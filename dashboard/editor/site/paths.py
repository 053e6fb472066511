"""Reaching into a site, which is immutable. A path is field names and indices: ("gpus", 0, "idle_w")."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from scheduler.model.site import Group, Node, Site

Path = tuple[str | int, ...]
Part = Group | Node
Place = tuple[int, ...]  # A part's index at each level of the tree. The site itself is ().


def key(path: Path) -> str:
    return ".".join(map(str, path))


def get(root: Any, path: Path) -> Any:
    for step in path:
        root = root[step] if isinstance(step, int) else getattr(root, step)
    return root


def put(root: Any, path: Path, value: Any) -> Any:
    """A copy with the value at that path. Each record on the way is checked anew."""
    if not path:
        return value
    step = path[0]
    inner = put(get(root, (step,)), path[1:], value)
    return (
        (*root[:step], inner, *root[step + 1 :]) if isinstance(step, int) else replace(root, **{step: inner})
    )


def path_of(place: Place) -> Path:
    return tuple(step for index in place for step in ("children", index))


def part_at(site: Site, place: Place) -> Site | Part:
    found: Site | Part = get(site, path_of(place))
    return found


def place_of(site: Site, text: str) -> Place:
    """The place that a key names or, if an undo took it away, the nearest that is left."""
    place: Place = ()
    for step in text.split("."):
        holder = part_at(site, place)
        if isinstance(holder, Node) or not (step.isdecimal() and len(step) < 9 and holder.children):
            break
        place += (min(int(step), len(holder.children) - 1),)
    return place


def walk(holder: Site | Group, place: Place = ()) -> Iterator[tuple[Place, Part]]:
    for index, part in enumerate(holder.children):
        yield (*place, index), part
        if isinstance(part, Group):
            yield from walk(part, (*place, index))
