"""The files of one run, sorted into its workload, site and tariff, or packed into a bundle."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING

from scheduler import formats
from scheduler.model.errors import InputError
from scheduler.model.site import Site
from scheduler.model.tariff import Tariff
from scheduler.model.telemetry import Telemetry
from scheduler.model.workload import Workload

if TYPE_CHECKING:
    import polars as pl

    from scheduler.model.log import Log
    from scheduler.model.result import Result

BUNDLE = "bundle.zip"


@dataclass(frozen=True)
class Inputs:
    workload: Workload | None
    site: Site | None  # From a file of its own, else the one that the workload names.
    tariff: Tariff | None
    notes: list[str]  # The import report: what was skipped, assumed or not understood.
    logs: "tuple[Log, ...]" = ()
    whole_logs: "tuple[Log, ...]" = ()  # The same, if every workload has one.
    telemetry: Telemetry | None = None

    @property
    def log(self) -> "pl.DataFrame | None":
        """All that the accounting logs among the files recorded."""
        import polars as pl

        return pl.concat(log.rows() for log in self.logs) if self.logs else None


def load(*paths: str | PathLike[str], columns: Iterable[str] = (), pseudonyms: bool = False) -> Inputs:
    """Read files of any known format. Several workloads become one.

    `columns` explain CSV files with other headings, each like "jobs,submit_s=created:ms,run_s=took".
    """
    return sorted_out(
        formats.read_paths(paths, [columns] if isinstance(columns, str) else columns), pseudonyms
    )


def sorted_out(found: list[formats.Imported], pseudonyms: bool, with_telemetry: bool = False) -> Inputs:
    imported = [item for item in found if with_telemetry or item.kind != "telemetry"]
    for item in found:
        if not any(item.sources[0] in other.sources for other in imported):
            cause = "this is GPU telemetry, not a workload, site or tariff; upload it to the dashboard"
            raise InputError(cause, file=item.sources[0].name)
    if pseudonyms:
        imported = formats.with_pseudonyms(imported)
    for kind in ("site", "tariff", "telemetry"):
        if len(names := [item.name for item in imported if item.kind == kind]) > 1:
            raise InputError(f"{names[0]} and {names[1]} are both a {kind}; give one")
    models = [item.model for item in imported]
    workloads = [model for model in models if isinstance(model, Workload)]
    workload = formats.merge(workloads) if workloads else None
    notes = [f"{item.name}: {note}" for item in imported for note in item.notes]
    if workloads[1:] and len({job.id for each in workloads for job in each.jobs}) < sum(
        len(each.jobs) for each in workloads
    ):
        notes.append("Some job ids are in several inputs. Each runs, the later ones under ids like 2:17.")
    logs = tuple(item.log for item in imported if item.log)
    return Inputs(
        workload,
        next((model for model in models if isinstance(model, Site)), workload.site if workload else None),
        next((model for model in models if isinstance(model, Tariff)), None),
        notes,
        logs,
        logs if len(logs) == len(workloads) else (),
        next((model for model in models if isinstance(model, Telemetry)), None),
    )


def bundled(workload: Workload, site: Site, result: "Result") -> bytes:
    """What repeats a result, given the workload and site that it was asked for with."""
    from scheduler.formats import bundle
    from scheduler.model.settings import Settings
    from scheduler.policies import presets
    from scheduler.policies.slurm import setup

    used = result.settings.model_dump(mode="json")
    policy, options = used.pop("policy"), used.pop("options")
    preset = presets.catalogue().get(policy)
    implied = setup.implied(site, options) if policy == presets.SLURM else {}
    usual = Settings.model_validate((preset.values if preset else {}) | implied).model_dump(mode="json")
    # Only the changes, so that the inputs can still be tried under another policy.
    changed = {name: value for name, value in used.items() if value != usual[name]}
    return bundle.pack(
        workload, site, result.tariff, {"policy": policy, **changed, **options}, result.version
    )
