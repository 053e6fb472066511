"""The forms of the bulk changes and of the generator."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import msgspec

from dashboard.accounts import gate
from dashboard.editor.tabs import Tab, endpoint
from dashboard.editor.workload import sites
from dashboard.library import store
from dashboard.library.models import Kind
from scheduler.editing import bulk, generator, jobs, query, selection
from scheduler.editing.fields import FIELDS, REQUIRED, Field, percent, seconds, show_seconds
from scheduler.model.errors import InputError
from scheduler.model.units import counted, parse_number, parse_whole
from scheduler.model.workload import Workload


@dataclass(frozen=True)
class Change:
    title: str
    help: str
    apply: Callable[..., bulk.Outcome]
    fields: Mapping[str, Field] = field(default_factory=dict)


def _needed(label: str, read: Callable[[str], Any], hint: str = "") -> Field:
    return Field(label, read, empty=REQUIRED, hint=hint)


_SETTABLE = {name: FIELDS[name].label for name in jobs.FLAT if name != "id"}
CHANGES = {
    "shift": Change(
        "Shift in time",
        "Moves arrivals, reservations and deadlines together.",
        bulk.shift,
        {"by_s": _needed("By", seconds, "2h, or -30m for earlier")},
    ),
    "scale": Change(
        "Scale the load",
        "Stretches or squeezes the gaps between arrivals, until these jobs ask for this share of the cores "
        "of the preview's site.",
        bulk.scale,
        {"target": _needed("Target utilisation (%)", percent, "80")},
    ),
    "cut": Change(
        "Cut a window",
        "Of these jobs, keeps only those that arrive in the window.",
        bulk.cut,
        {
            "from_s": Field("From", seconds, empty=0, hint="the start"),
            "to_s": Field("Until", seconds, empty=None, hint="the end"),
            "rebase": replace(FIELDS["preemptible"], label="Move it to time zero"),
        },
    ),
    "exact": Change("Make estimates exact", "Sets each job's limit to its real run time.", bulk.exact),
    "set": Change(
        "Set a field",
        "An empty value clears the field.",
        bulk.set_field,
        {"field": Field("Field", empty=REQUIRED, choices=_SETTABLE), "value": Field("Value")},
    ),
    "repeat": Change(
        "Repeat",
        "Adds later copies, with new ids. Dependencies among these jobs are copied too.",
        bulk.repeat,
        {"times": _needed("Further copies", parse_whole, "6"), "every_s": _needed("Every", seconds, "1d")},
    ),
    "delete": Change("Delete", "Jobs that waited for these will no longer wait.", bulk.delete),
}
RECIPE = {
    "jobs": _needed("Jobs", parse_whole),
    "seed": _needed("Seed", parse_whole),
    "an_hour": _needed("Arrivals an hour", parse_number),
    "cycle": _needed("Daily cycle (± %)", percent),
    "widest": _needed("Most tasks in a job", parse_whole),
    "users": _needed("Users", parse_whole),
    "median_s": replace(_needed("Median run time", seconds), show=show_seconds),
    "spread": _needed("Spread of run times (×)", parse_number),
    "overestimate": _needed("Limit, at most (× run time)", parse_number),
    "reservations": _needed("Reservations (%)", percent),
    "gpu_jobs": _needed("GPU jobs (%)", percent),
}


class Asked(msgspec.Struct):
    values: dict[str, str]
    change: str = ""
    scope: Literal["filter", "selection"] = "filter"
    filter: str = ""
    ids: list[str] = []
    site: str = ""


def _applied(act: Callable[..., Any], fields: Mapping[str, Field], typed: Mapping[str, str]) -> Any:
    """`act` with the fields' values, and its errors placed at their fields."""
    values = {}
    for name, each in fields.items():
        try:
            values[name] = each.value(typed.get(name, ""))
        except InputError as error:
            raise InputError(error.cause, field=name) from None
    try:
        return act(**values)
    except InputError as error:
        if error.field in fields:
            cause = error.cause.replace(f"{error.field} is ", "this is ", 1).replace(".0;", ";")
            raise InputError(cause, field=error.field) from None
        raise


@endpoint("workload")
def change(tab: Tab) -> dict[str, Any]:
    asked, workload = tab.body(Asked), tab.model
    if asked.change not in CHANGES:
        raise InputError("choose a change", field="change")
    chosen = CHANGES[asked.change]
    some = (
        query.matching(workload, asked.filter)
        if asked.scope == "filter"
        else selection.chosen(workload, asked.ids)
    )
    if not some:
        raise InputError("there is no job to change", field="filter")
    more = {"site": sites.find(tab, asked.site)} if chosen.apply is bulk.scale else {}
    changed, done = _applied(
        lambda **values: chosen.apply(workload, some, **more, **values), chosen.fields, asked.values
    )
    tab.change(chosen.title, changed)
    return {"done": done, "fit": asked.change in ("shift", "scale", "cut", "repeat")}


@endpoint("workload")
def merge(tab: Tab) -> dict[str, Any]:
    key = tab.body(Asked).values.get("other", "").replace("\0", "")
    if not (version := gate.versions(tab.request).filter(pk=key, item__kind=Kind.WORKLOAD).first()):
        raise InputError("choose a workload of the library", field="other")
    merged, done = bulk.merge_in(tab.model, store.model(version))
    tab.change(f"Merge {version}", merged)
    return {"done": done, "fit": True}


@endpoint("workload")
def generate(tab: Tab) -> dict[str, Any]:
    typed = tab.body(Asked).values
    recipe = _applied(generator.Recipe, RECIPE, typed)
    workload: Workload = msgspec.structs.replace(tab.model, jobs=()) if typed.get("replace") else tab.model
    made = generator.generate(recipe, selection.new_ids(workload))
    # The recipe goes with the jobs, so that they can be made again.
    figures = "; ".join(f"{each.label}: {each.show(getattr(recipe, name))}" for name, each in RECIPE.items())
    description = f"{workload.description}\nGenerated with {figures}.".strip()
    tab.change(
        "Generate jobs",
        msgspec.structs.replace(workload, jobs=(*workload.jobs, *made), description=description),
    )
    return {"done": f"Generated {counted(len(made))}.", "fit": True}
