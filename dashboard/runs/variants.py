"""Runs that are like another but for a few settings, and what tells runs apart."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dashboard.library.models import NAME_LENGTH
from dashboard.runs import drafts, lifecycle, setting_specs
from dashboard.runs.models import Run
from scheduler.model.slurm.changes import is_slurms, usual_name
from scheduler.policies import presets

SIZES = ("resize_nodes", "resize_gpus")


class Difference(NamedTuple):
    name: str
    title: str
    values: list[str]  # One for each run.


def draft(base: Run, changes: Mapping[str, Any]) -> Run:
    """Not saved, and not yet checked. `policy` may be among the changes."""
    overrides = dict(base.overrides)
    if any(size in changes for size in SIZES):
        overrides = {name: value for name, value in overrides.items() if name not in SIZES}
    overrides |= {usual_name(name): value for name, value in changes.items()}
    policy = overrides.pop("policy", base.policy)
    if policy and presets.find(str(policy)).name != presets.SLURM == base.resolved.get("policy"):
        # Slurm's settings go with Slurm.
        overrides = {name: value for name, value in overrides.items() if not is_slurms(name)}
    return Run(
        **base.maker._asdict(),
        workload=base.workload,
        site=base.site,
        nodes=base.nodes,
        tariff=base.tariff,
        policy=presets.find(str(policy)).name if policy else "",
        overrides=overrides,
    )


def what_if(origin: Run, changes: Mapping[str, Any], name: str = "") -> Run:
    """Start it, or raise InputError."""
    run = draft(origin, changes)
    run.name = name
    follow(run, origin)
    lifecycle.submit(run)
    return run


def follow(run: Run, origin: Run) -> None:
    """Complete a run that was made from another. Unless it has a name, it is named after its changes."""
    named, run.origin = bool(run.name), origin
    drafts.complete(run)
    if not named and (changed := labels([origin, run])[1]):
        old = origin.resolved["policy"]
        untrue = () if old == run.resolved["policy"] else (old, setting_specs.policy_title(old))
        stem, *parts = origin.name.split(" · ")
        kept = " · ".join([stem, *(part for part in parts if part not in untrue)])
        run.name = f"{kept[: NAME_LENGTH // 2]} · {changed}"[:NAME_LENGTH]


def differences(runs: Sequence[Run]) -> list[Difference]:
    """The inputs and settings that are not the same in all of the runs."""
    inputs: dict[str, list[tuple[Any, str]]] = {
        "Workload": [(run.workload_id, str(run.workload)) for run in runs],
        "Site": [((run.site_id, run.nodes), run.site_name) for run in runs],
        "Tariff": [(run.tariff_id, str(run.tariff or "none")) for run in runs],
        "Policy": [
            (run.resolved["policy"], setting_specs.policy_title(run.resolved["policy"])) for run in runs
        ],
    }
    if all(run.rackcast_version for run in runs):
        inputs["Rackcast"] = [(run.rackcast_version, run.rackcast_version) for run in runs]
    found = [
        Difference(title.lower(), title, [text for _, text in values])
        for title, values in inputs.items()
        if len({key for key, _ in values}) > 1
    ]
    changed = [name for run in runs for name in run.resolved["options"]]
    used = [{row["spec"].name: row for row in setting_specs.used(run, changed)["rows"]} for run in runs]
    for name, row in {name: row for rows in used for name, row in rows.items()}.items():
        values = [rows[name]["value"] if name in rows else "does not apply" for rows in used]
        if len(set(values)) > 1:
            if name in SIZES:
                values = [f"{getattr(drafts.site(run), name.removeprefix('resize_')):,}" for run in runs]
            found.append(Difference(name, row["spec"].title, values))
    return found


def labels(runs: Sequence[Run]) -> list[str]:
    """For each run, what sets it apart, without the settings that merely follow from its policy."""
    found = differences(runs)
    if any(difference.name == "policy" for difference in found):
        chosen = {"workload", "site", "tariff", "policy"}.union(*(run.overrides for run in runs))
        found = [difference for difference in found if difference.name in chosen]
    return [
        " · ".join(setting_specs.phrase(name, title, values[index]) for name, title, values in found)
        for index in range(len(runs))
    ]
