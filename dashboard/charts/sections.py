"""The sections of a result's page. Only the one that the address names is worked out and sent."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from dashboard.charts import by_group, facts, history, why
from dashboard.runs import fidelity, slurm_specs
from dashboard.runs.models import Run
from dashboard.telemetry import sections as telemetry
from scheduler.analysis.diagnosis import diagnosis
from scheduler.analysis.headlines import headlines
from scheduler.analysis.recorded import compared, of_recorded
from scheduler.figures import boxes, filtered
from scheduler.figures.catalogue import figures
from scheduler.figures.memo import per_result
from scheduler.figures.view import View
from scheduler.figures.workflow import MOST_LINKS
from scheduler.model.result import Result
from scheduler.model.slurm.unsimulated import NOT_SIMULATED

Context = dict[str, Any]
_diagnosis = per_result(diagnosis)


@dataclass(frozen=True)
class Section:
    name: str  # In the address, and of its template in charts/sections.
    title: str
    context: Callable[[Run, Result, View], Context] = lambda run, result, view: {}
    shown: Callable[[Result], bool] = lambda result: True
    options: tuple[str, ...] = ()  # An address that names no section, but one of these, opens this one.
    in_file: bool = True  # Whether the saved HTML file has it.
    filtered: bool = True  # If the filter does not apply to it, the page says so.

    @property
    def template(self) -> str:
        return f"charts/sections/{self.name}.html"


def _overview(run: Run, result: Result, view: View) -> Context:
    if result.recorded:
        return {"headlines": headlines(result), "findings": history.linked(result), "notes": result.notes}
    carried = fidelity.carried(run)
    return {
        "headlines": headlines(result),
        "fidelity": carried,
        "diagnosis": _diagnosis(result) if carried and carried.own else [],
        "slurm_lines": slurm_specs.lines(run),
        "why": why.of_run(result, view.only),
        "audit": result.audit,
        "notes": [note for note in result.notes if not note.startswith(NOT_SIMULATED)],
        "unsimulated": [note for note in result.notes if note.startswith(NOT_SIMULATED)],
    }


def _schedule(run: Run, result: Result, view: View) -> Context:
    return {
        "partitions": by_group.partitions(result),
        "lease_facts": facts.leases(result),
        "hidden_links": max(0, len(result.dependencies) - MOST_LINKS),
    }


def _waiting(run: Run, result: Result, view: View) -> Context:
    if result.recorded:
        return {"about_boxes": boxes.ABOUT}
    recorded, jobs = result.summary["recorded_waits"], result.summary["recorded_jobs"]
    if view.only and jobs:
        kept = filtered.counting(result, view.only).jobs
        recorded, jobs = of_recorded(kept), len(compared(kept))
    return {
        "why": why.of_run(result, view.only),
        "fidelity": fidelity.carried(run),
        "about_boxes": boxes.ABOUT,
        "recorded_waits": recorded,
        "recorded_jobs": jobs,
    }


def _power(run: Run, result: Result, view: View) -> Context:
    racks = [("rack", "Rack")] if result.inventory.enclosures else []
    return {
        "stacks": [("component", "Component"), *racks, ("node", "Node")],
        "energy_facts": facts.energy(result),
        "assumed_air": any(span.node.fans is None for span in result.inventory.spans),
    }


def _gpus(run: Run, result: Result, view: View) -> Context:
    return {"gpus": telemetry.of_run(result)}


def _jobs(run: Run, result: Result, view: View) -> Context:
    states = result.jobs["state"].filter(filtered.kept(result, view.only))
    return {"states": states.value_counts().sort("state").rows()}


def _groups(run: Run, result: Result, view: View) -> Context:
    return {"by_group": by_group.table(result, view), "partitions": by_group.partitions(result)}


def _draws(figure: str) -> Callable[[Result], bool]:
    return lambda result: figure in figures(result)


SECTIONS = (
    Section("overview", "Overview", _overview),
    Section("groups", "Groups", _groups, _draws("group_usage")),
    Section("usage", "Usage", lambda run, result, view: history.usage(result, view), _draws("by_arrival")),
    Section("schedule", "Schedule", _schedule, _draws("gantt")),
    Section("waiting", "Waiting", _waiting, _draws("queue")),
    Section("power", "Power", _power, _draws("power"), ("stack",), filtered=False),
    Section("gpus", "GPUs", _gpus, _draws("gpu_map"), ("metric", "host", "gpu"), filtered=False),
    Section("jobs", "Jobs", _jobs, options=("q", "state", "sort", "page", "event", "about", "event_page")),
    Section("downloads", "Downloads", in_file=False, filtered=False),
)


def offered(result: Result) -> list[Section]:
    return [section for section in SECTIONS if section.shown(result)]


def opened(sections: list[Section], query: Mapping[str, Any]) -> Section:
    named = (section for section in sections if section.name == query.get("section"))
    implied = (section for section in sections if any(map(query.get, section.options)))
    return next(named, None) or next(implied, sections[0])
