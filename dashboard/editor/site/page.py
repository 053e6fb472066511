"""What the site editor shows of a site, with one part chosen."""

from collections import Counter
from collections.abc import Mapping
from itertools import islice
from math import prod
from typing import Any

import msgspec
from django.http import HttpRequest

from dashboard.accounts import gate
from dashboard.editor.site import curve, edits, outline
from dashboard.editor.site.form import Form, Offer
from dashboard.editor.site.paths import Part, Place, key, part_at, walk
from dashboard.editor.site.picture import Picture
from dashboard.editor.site.totals import totals
from scheduler import simulation
from scheduler.energy import defaults, models
from scheduler.hardware.catalogue import CARDS, SERVERS
from scheduler.hardware.fields import title
from scheduler.model.errors import InputError
from scheduler.model.site import Group, Node, Site
from scheduler.model.workload import Job, Tasks, Workload
from scheduler.policies import presets

MOST_TARGETS = 200


class Shown(msgspec.Struct):
    """What a tab looks at."""

    place: str = ""
    search: str = ""
    typed: dict[str, str] = {}  # By field, the texts that the draft has not taken yet.


def offers(request: HttpRequest) -> list[Offer]:
    source = "Fitted to your own telemetry."
    own = [Offer(f"own-{t.pk}", f"{t.name} (calibrated)", source, t.gpu()) for t in gate.gpu_types(request)]
    return own + [Offer(card.model, card.model, card.source, card.gpu) for card in CARDS]


def context(
    request: HttpRequest, site: Site, place: Place, shown: Shown, errors: Mapping[str, str]
) -> dict[str, Any]:
    filled, assumed, notes = defaults.fill(site)
    part, whole = part_at(site, place), totals(filled)
    form = Form(offers(request), shown.typed, errors)
    found = {
        "shown": shown,
        "place": key(place),
        "part": form.of(part),
        "sort": type(part).__name__.lower(),
        "title": "Whole site" if isinstance(part, Site) else title(part),
        "totals": whole,
        "own": totals(part_at(filled, place)),
        "copies": prod(getattr(part_at(site, place[:depth]), "count", 1) for depth in range(len(place))),
        "assumed": assumed,
        "powerless": _powerless(filled),
        "facility_w": site.cooling and whole.peak_w + models.facility_watts(site.cooling, whole.peak_w),
        "notes": notes,
        "obstacle": _obstacle(site),
        "rows": outline.rows(site, place, shown.search),
        "searchable": shown.search or any(islice(walk(site), outline.PAGE, None)),
        "picture": Picture(site, place),
        "servers": SERVERS,
        "offers": form.offers,
        "policies": presets.catalogue(),
        "targets": list(islice(_targets(site, place), MOST_TARGETS)),
        "first": place and place[-1] == 0,
        "last": place and place[-1] == len(getattr(part_at(site, place[:-1]), "children", ())) - 1,
    }
    if isinstance(part, Node):
        entries = Counter(edits.hardware(each) for _, each in walk(site) if isinstance(each, Node))
        found["alike"] = entries[edits.hardware(part)] - 1
    if node := _first_node(part_at(filled, place)):
        found["curve"] = curve.drawing(node) | {"of": title(node)}
    return found


def _first_node(part: Site | Part) -> Node | None:
    return part if isinstance(part, Node) else next((p for _, p in walk(part) if isinstance(p, Node)), None)


def _powerless(filled: Site) -> tuple[str, str] | None:
    """The key and name of the first nodes that would draw nothing."""
    bare = (
        (at, part) for at, part in walk(filled) if isinstance(part, Node) and not defaults.has_power(part)
    )
    return next(((key(at), title(part)) for at, part in bare), None)


def _targets(site: Site, place: Place) -> list[tuple[str, str]]:
    """The groups that the chosen part can move into."""
    groups = [((), "The top level"), *((at, title(p)) for at, p in walk(site) if isinstance(p, Group))]
    return [(key(at) or "top", name) for at, name in groups if at != place[:-1] and at[: len(place)] != place]


def _obstacle(site: Site) -> str:
    """Why a run would refuse the site's clusters, found by asking the simulator."""
    try:
        if site.clusters:
            simulation.prepare(Workload((Job("1", 0, (Tasks(),), 1),)), site)
    except InputError as error:
        return str(error)
    return ""
