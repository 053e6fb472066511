"""`computingResource` elements with their templates filled in."""

from collections.abc import Iterator
from dataclasses import dataclass

from scheduler.formats.dcworms.elements import count_of
from scheduler.formats.limits import MAX_DEPTH, MAX_RESOURCES
from scheduler.formats.markup import Element, child, fault, text_of

NODES = ("computingnode", "node")
CHIPS = ("processor", "cpu", "core")


@dataclass(frozen=True)
class Resource:
    """An element with its template filled in."""

    element: Element
    body: Element  # The template, or the element itself.
    kind: str
    count: int
    children: "tuple[Resource, ...]"
    size: int
    depth: int

    def holds(self, kinds: tuple[str, ...]) -> bool:
        return any(inner.kind.lower() in kinds or inner.holds(kinds) for inner in self.children)

    def parts(self, times: int) -> "Iterator[tuple[Resource, int]]":
        """Itself and all within it down to the processors, each with its number of copies."""
        yield self, times
        if self.kind.lower() not in (*CHIPS, "gpu"):
            for inner in self.children:
                yield from inner.parts(times * inner.count)


class Templates:
    """Each template is filled in once, so a file that would grow past the limit is refused before it does."""

    def __init__(self, root: Element) -> None:
        self._named: dict[str, Element] = {}
        self._filled: dict[Element, tuple[Resource, ...]] = {}
        for template in root.iterfind("templates/computingResourceTemplate"):
            if self._named.setdefault(template.get("name", "").strip(), template) is not template:
                raise fault(template, f"two templates are named {template.get('name')}")

    def inside(self, body: Element, path: tuple[str, ...] = ()) -> tuple[Resource, ...]:
        if body not in self._filled:
            found = tuple(self._resource(element, path) for element in body.iterchildren("computingResource"))
            if sum(resource.size for resource in found) > MAX_RESOURCES:
                raise fault(
                    body, f"this describes more than {MAX_RESOURCES:,} resources one by one; use count"
                )
            self._filled[body] = found
        return self._filled[body]

    def _resource(self, element: Element, path: tuple[str, ...]) -> Resource:
        body, name = element, text_of(child(element, "templateId"))
        if name:
            if name in path:
                raise fault(
                    element, f"templates contain each other: {' -> '.join(filter(None, (*path, name)))}"
                )
            if name not in self._named:
                raise fault(element, f"there is no template named {name}")
            if any(part.tag not in ("templateId", "location", "description") for part in element):
                raise fault(element, "a resource with a <templateId> cannot have parts of its own")
            body = self._named[name]
        children = self.inside(body, (*path, name)) if len(path) < MAX_DEPTH else ()
        depth = 1 + max((inner.depth for inner in children), default=0)
        if len(path) + depth > MAX_DEPTH:
            raise fault(element, f"resources are nested more than {MAX_DEPTH} deep")
        kind = (element.get("class") or body.get("class") or "").strip()
        size = 1 + sum(inner.size for inner in children)
        return Resource(element, body, kind, count_of(element), children, size, depth)
