"""XML that a reader did not interpret, carried in `extra` and put back by the writer.

A reader removes from the tree what it understands. `containers` are the elements that it only looks into.
"""

from collections.abc import Collection
from copy import deepcopy

from lxml import etree

from scheduler.formats.markup import Element, Vocabulary, line_of, parse, tag, text_of
from scheduler.formats.report import Report
from scheduler.model.errors import InputError


def keep(element: Element, containers: Collection[str], report: Report) -> str:
    """What is left of an element, as XML; empty if nothing is."""
    if not _prune(element, containers, report):
        return ""
    element = deepcopy(element)  # Apart from its tree, it declares only the namespaces that it uses.
    etree.cleanup_namespaces(element)
    for part in element.iter():
        if len(part) and not text_of(part):
            part.text = None
        if not (part.tail or "").strip():
            part.tail = None
    return etree.tostring(element, encoding="unicode", with_tail=False)


def _prune(element: Element, containers: Collection[str], report: Report) -> bool:
    if not (len(element) or element.keys() or element.text):
        return False
    for name in element.keys():  # noqa: SIM118 (an element iterates over its children)
        report.note(f"The attribute {name} of <{tag(element)}> is kept, but has no effect", line_of(element))
    kept: set[str] = set()
    empty = []
    for part in reversed(element):
        name = tag(part)
        if name not in containers:
            label = f"{name} name={part.get('name')}" if part.get("name") else name
            report.note(f"<{label}> is kept, but has no effect", line_of(part))
            kept.add(name)
        elif _prune(part, containers, report):
            kept.add(name)
        elif name not in kept:  # Otherwise it holds the place of a later one of its name.
            empty.append(part)
    if not (kept or element.keys() or text_of(element)):
        element.clear()
        return False
    for part in empty:
        element.remove(part)
    return True


def restore(
    element: Element, kept: str | None, containers: Collection[str], counted: Collection[str]
) -> None:
    """The model decides how many `counted` containers there are: the rest of one that is gone is dropped."""
    if kept:
        try:
            _graft(element, parse(kept.encode(), Vocabulary("")), containers, counted)
        except InputError as error:
            raise InputError(f"the XML kept in extra cannot be written: {error.cause}") from None


def _graft(element: Element, kept: Element, containers: Collection[str], counted: Collection[str]) -> None:
    for name, value in kept.items():
        element.set(name, element.get(name, value))
    element.text = element.text or kept.text
    written = {name: iter(element.findall(name)) for name in containers if kept.find(name) is not None}
    for part in list(kept):
        twin = next(written[tag(part)], None) if part.tag in written else None
        if twin is not None:
            _graft(twin, part, containers, counted)
        elif part.tag not in counted:
            element.append(part)
