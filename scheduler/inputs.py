"""The files of one run, sorted into its workload, site and tariff."""

from os import PathLike
from typing import NamedTuple

from scheduler import formats
from scheduler.model.errors import InputError
from scheduler.model.site import Site
from scheduler.model.tariff import Tariff
from scheduler.model.workload import Workload


class Inputs(NamedTuple):
    workload: Workload | None
    site: Site | None  # From a file of its own, else the one that the workload names.
    tariff: Tariff | None
    notes: list[str]  # The import report: what was skipped, assumed or not understood.


def load(*paths: str | PathLike[str]) -> Inputs:
    """Read files of any known format. Several workloads become one."""
    found = formats.read_paths(paths)
    imported = [item for item in found if item.kind != "telemetry"]
    for item in found:
        if not any(item.sources[0] in other.sources for other in imported):
            cause = "this is GPU telemetry, not a workload, site or tariff; upload it to the dashboard"
            raise InputError(cause, file=item.sources[0].name)
    for kind in ("site", "tariff"):
        if len(names := [item.name for item in imported if item.kind == kind]) > 1:
            raise InputError(f"{names[0]} and {names[1]} are both a {kind}; give one")
    models = [item.model for item in imported]
    workloads = [model for model in models if isinstance(model, Workload)]
    workload = formats.merge(workloads) if workloads else None
    return Inputs(
        workload,
        next((model for model in models if isinstance(model, Site)), workload.site if workload else None),
        next((model for model in models if isinstance(model, Tariff)), None),
        [f"{item.name}: {note}" for item in imported for note in item.notes],
    )
