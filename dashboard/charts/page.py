"""The result page's text. Its figures and its job table are fetched afterwards."""

from math import ceil
from typing import Any

from dashboard.charts import why
from dashboard.runs import fidelity, slurm_specs
from dashboard.runs.models import Run
from dashboard.telemetry import sections
from scheduler.analysis.diagnosis import diagnosis
from scheduler.analysis.headlines import headlines
from scheduler.figures.catalogue import figures
from scheduler.figures.memo import per_result
from scheduler.figures.view import extent
from scheduler.figures.workflow import MOST_LINKS
from scheduler.model import units
from scheduler.model.result import Result
from scheduler.model.schedule import State
from scheduler.model.slurm.unsimulated import NOT_SIMULATED

Facts = list[tuple[str, str]]
_diagnosis = per_result(diagnosis)


def context(run: Run) -> dict[str, Any]:
    result, carried = run.result(), fidelity.carried(run)
    summary = result.summary
    stacks = [("component", "Component"), ("rack", "Rack"), ("node", "Node")]
    if not result.inventory.enclosures:
        del stacks[1]
    shown = headlines(result)
    leases = set(summary["kinds"]) - {"best-effort", *["immediate"] * bool(summary["already_running"])}
    return {
        "summary": summary,
        "headlines": shown,
        "headline_columns": ceil(len(shown) / ceil(len(shown) / 6)),  # Even lines of at most six.
        "fidelity": carried,
        "diagnosis": _diagnosis(result) if carried and carried.own else [],
        "slurm_lines": slurm_specs.lines(run),
        "why": why.of_run(result),
        "audit": result.audit,
        "notes": [note for note in result.notes if not note.startswith(NOT_SIMULATED)],
        "unsimulated": [note for note in result.notes if note.startswith(NOT_SIMULATED)],
        "assumed": result.assumed,
        "figures": dict.fromkeys(figures(result), True),
        "extent": extent(result),
        "choices": {
            "rows": [("node", "Nodes"), ("job", "Jobs")],
            "colour": [("user", "User"), ("state", "State"), ("wait", "Wait")],
            "stack": stacks,
        },
        "states": [(state, summary[state]) for state in State.categories],
        "assumed_air": any(span.node.fans is None for span in result.inventory.spans),
        "hidden_links": max(0, len(result.dependencies) - MOST_LINKS),
        "energy_facts": _energy(result),
        "gpus": sections.of_run(result) if "gpu_map" in figures(result) else None,
        "lease_facts": _leases(summary)
        if leases or summary["preemptions"] or result.settings.named_hosts
        else [],
    }


def _known(*facts: tuple[str, Any, Any]) -> Facts:
    return [(title, show(value)) for title, value, show in facts if value is not None]


def _energy(result: Result) -> Facts:
    summary, cooled = result.summary, result.site.cooling is not None
    return _known(
        ("Equipment", summary["energy_j"], units.energy),
        ("With cooling (estimate)", summary["facility_energy_j"] if cooled else None, units.energy),
        ("PUE (estimate)", summary["pue"], "{:.2f}".format),
        ("Mean draw", summary["mean_power_w"], units.power),
        ("Cost", summary["cost"], "{:,.2f}".format),
        ("CO₂", summary["co2_g"], units.mass),
    )


def _leases(summary: dict[str, Any]) -> Facts:
    whole = "{:,}".format
    return _known(
        ("Cores in runs", summary["run_utilization"], "{:.1%}".format),
        ("Mean queue length", summary["mean_queue_length"], "{:,.1f}".format),
        ("Suspensions", summary["suspensions"], whole),
        ("Migrations", summary["migrations"], whole),
        ("Requeues", summary["requeues"], whole),
        (
            "Work lost to preemption",
            summary["lost_core_s"],
            lambda s: f"{s / 3600:,.1f} core-hours" if s else "None",
        ),
        ("Most disk on a host", summary["peak_disk_mb"] or None, units.memory),
    )
