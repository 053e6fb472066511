"""The site editor's requests. Each answers with the whole view, which the page lays over the one it has."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

from django.template.loader import render_to_string

from dashboard.editor.site import edits, entries, page, typed
from dashboard.editor.site.paths import Place, key, part_at, path_of, place_of, put
from dashboard.editor.tabs import Tab, endpoint
from scheduler.hardware.catalogue import SERVERS
from scheduler.hardware.fields import title
from scheduler.model.errors import InputError
from scheduler.model.site import Gpu, Node, Site

ARRANGEMENTS: dict[str, tuple[str, Callable[[Site, Place], edits.Edited]]] = {
    "add-nodes": ("Add nodes", edits.add_nodes),
    "add-rack": ("Add a rack", edits.add_rack),
    "clone": ("Clone {}", edits.clone),
    "enclose": ("Put {} in a group", edits.enclose),
    "delete": ("Delete {}", edits.delete),
    "up": ("Move {} up", partial(edits.shift, by=-1)),
    "down": ("Move {} down", partial(edits.shift, by=1)),
}


class Arrangement(page.Shown, kw_only=True):
    action: str  # One of ARRANGEMENTS, or "move".
    target: str = ""


class Edit(page.Shown):
    action: Literal["", "add", "remove", "server", "gpu"] = ""
    entry: str = ""  # The list to add to, or the entry to remove or replace.
    choice: str = ""  # From the catalogue.
    alike: bool = False


def _answer(tab: Tab, place: str, shown: page.Shown, errors: Mapping[str, str]) -> dict[str, Any]:
    at = place_of(tab.model, place)
    context = page.context(tab.request, tab.model, at, shown, errors)
    html = render_to_string("editor/site/view.html", context).strip()  # Also makes it a plain str.
    return {"place": key(at), "html": html, "errors": errors}


def _name(site: Site, place: Place) -> str:
    part = part_at(site, place)
    return "the site" if isinstance(part, Site) else title(part)


@endpoint("site")
def show(tab: Tab) -> dict[str, Any]:
    shown = tab.body(page.Shown)
    return _answer(tab, shown.place, shown, {})


@endpoint("site")
def arrange(tab: Tab) -> dict[str, Any]:
    asked, site = tab.body(Arrangement), tab.model
    place = place_of(site, asked.place)
    known = dict(ARRANGEMENTS)
    known["move"] = ("Move {}", partial(edits.move, target=place_of(site, asked.target)))
    if asked.action not in known or not (place or asked.action.startswith("add")):
        raise InputError("Choose a group or nodes in the tree first.")
    label, act = known[asked.action]
    changed, chosen = act(site, place)
    tab.change(label.format(_name(site, place)), changed)
    return _answer(tab, key(chosen), asked, {})


@endpoint("site")
def edit(tab: Tab) -> dict[str, Any]:
    asked, site = tab.body(Edit), tab.model
    place = place_of(site, asked.place)
    part, errors = typed.apply(part_at(site, place), asked.typed, partial(put, site, path_of(place)))
    if asked.action:
        part = _acted(tab, part, asked)
    tab.change(f"Change {_name(site, place)}", edits.rewrite(site, place, part, alike=asked.alike))
    # Other actions renumber or refill the fields that the errors belong to.
    return _answer(tab, key(place), asked, errors if asked.action in ("", "add") else {})


def _acted(tab: Tab, part: Any, asked: Edit) -> Any:
    if asked.action in ("add", "remove"):
        return (entries.add if asked.action == "add" else entries.remove)(part, asked.entry)
    if asked.action == "server" and isinstance(part, Node):
        for server in SERVERS:
            if server.processor == asked.choice:
                return server.fitted(part)
    offer = next((offer for offer in page.offers(tab.request) if offer.key == asked.choice), None)
    for path, record in entries.records(part):
        if offer and isinstance(record, Gpu) and key(path) == asked.entry:
            return put(part, path, offer.fitted(record))
    raise InputError("That is not in the catalogue.")
