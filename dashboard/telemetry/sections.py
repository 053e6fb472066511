"""What the GPU section shows, on a run's page and on a log's."""

from typing import Any

import numpy as np
import polars as pl

from scheduler.analysis import gpu_idle, gpu_table
from scheduler.energy.fleet import Fleet
from scheduler.figures import gpus
from scheduler.figures.by_group import hours
from scheduler.figures.memo import per_result
from scheduler.figures.power import MAP_ROWS
from scheduler.model import units
from scheduler.model.result import Result
from scheduler.model.telemetry import METRICS

MOST_HOSTS = 20_000  # In the list to choose from.
MOST_IDLE = 8
_FIRST_EXPORT = 100_000  # Samples at the interval that is offered.


def of_fleet(fleet: Fleet) -> dict[str, Any]:
    figures = gpus.builders(fleet)
    return {
        "measured": fleet.measured,
        "metrics": [(metric, METRICS[metric].title) for metric in gpus.map_metrics(fleet)],
        "lines": [(f"gpu_{m}", METRICS[m].title) for m in gpus.LINES if f"gpu_{m}" in figures],
        "hosts": fleet.hosts[:MOST_HOSTS] if len(fleet.hosts) > 1 else [],
        "units": np.unique(fleet.unit).tolist() if fleet.unit.max() > fleet.unit.min() else [],
        "banded": len(fleet) > MAP_ROWS,
        "interval": units.duration(gpu_table.shortest_interval(fleet, fleet.span, _FIRST_EXPORT)),
    }


@per_result
def of_run(result: Result) -> dict[str, Any]:
    summary, jobs = result.summary, gpu_idle.by_job(result)
    idle_h, known = float(jobs["idle_gpu_h"].sum()), gpu_idle.is_known(result)
    facts = [
        ("GPUs", f"{summary['gpus']:,}"),
        ("Held by jobs", f"{summary['gpu_utilization'] or 0:.0%}"),
        ("Really used", f"{summary['gpu_load'] or 0:.0%}" if known else "Unknown"),
        ("Held but idle", f"{hours(idle_h)} GPU-hours" if known else "Unknown"),
        ("Energy", units.energy(summary["gpu_energy_j"] or 0)),
    ]
    users = gpu_idle.by_user(jobs.with_columns(pl.col("user").fill_null("")))
    return of_fleet(gpus.simulated(result)) | {
        "facts": facts,
        "held": len(jobs) > 0,
        "known": known,
        "load": result.settings.gpu_load,
        "idle_jobs": _most_idle(jobs) if known else [],
        "idle_users": _most_idle(users) if (users["user"] != "").any() else [],
    }


def _most_idle(table: pl.DataFrame) -> list[dict[str, Any]]:
    rows = table.filter(pl.col("idle_gpu_h") > 1e-9).head(MOST_IDLE).to_dicts()
    widest = max((row["held_gpu_h"] for row in rows), default=1)
    return [
        row
        | {part: hours(row[f"{part}_gpu_h"]) for part in ("held", "idle")}
        | {f"{part}_width": f"{row[f'{part}_gpu_h'] / widest:.1%}" for part in ("used", "idle")}
        for row in rows
    ]
