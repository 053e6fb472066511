"""How a log's jobs ended, and how much of what they asked for they used."""

from typing import Literal, NamedTuple

import polars as pl

from scheduler.analysis.metrics import FAILED, WAIT

EFFICIENCIES = {"cpu_efficiency": "CPU", "memory_efficiency": "Memory", "gpu_efficiency": "GPU"}
# What each efficiency is a share of, for each second that the job ran.
_HELD = {"cpu_efficiency": "cores", "memory_efficiency": "memory_mb", "gpu_efficiency": "gpus"}
_LIMIT_SHARE = pl.when(state="done").then((pl.col("run_s") / pl.col("limit_s")).clip(0, 1))


def by_outcome(jobs: pl.DataFrame) -> pl.DataFrame:
    """The `jobs` and `core_hours` of each of the log's end states, with all kinds of failure as one."""
    outcome = pl.col("recorded_state").replace(dict.fromkeys(FAILED, "failed") | {"": "completed"})
    hours = (pl.col("cores") * pl.col("run_s")).sum() / 3600
    totals = jobs.lazy().group_by(outcome=outcome).agg(jobs=pl.len(), core_hours=hours.round_sig_figs(12))
    return totals.sort("core_hours", "outcome", descending=[True, False]).collect()


def limit_shares(jobs: pl.DataFrame) -> pl.DataFrame:
    """The `share` of its limit that each completed job ran for."""
    return jobs.select(share=_LIMIT_SHARE).drop_nulls()


def efficiencies(jobs: pl.DataFrame) -> dict[str, tuple[int, float]]:
    """For each that any job has: how many do, and its mean over all that they held."""
    return {name: (jobs[name].count(), jobs.select(_efficiency(name)).item()) for name in _recorded(jobs)}


def _recorded(jobs: pl.DataFrame) -> list[str]:
    return [name for name in EFFICIENCIES if name in jobs.columns and jobs[name].count()]


def _efficiency(name: str) -> pl.Expr:
    held = pl.when(pl.col(name).is_not_null()).then(pl.col(_HELD[name]) * pl.col("run_s"))
    return ((pl.col(name) * held).sum() / held.sum()).fill_nan(None)


class Measure(NamedTuple):
    title: str
    total: pl.Expr  # Over the jobs that arrived in some stretch of time.
    unit: Literal["count", "seconds", "share"]


def measures(jobs: pl.DataFrame) -> dict[str, Measure]:
    """What can be shown by the time at which jobs arrived."""
    found = {
        "wait": Measure("Mean wait", WAIT.mean(), "seconds"),
        "jobs": Measure("Jobs", pl.len(), "count"),
        "hours": Measure("Core-hours", (pl.col("cores") * pl.col("run_s")).sum() / 3600, "count"),
        "failed": Measure("Failed", (pl.col("state") == "failed").mean(), "share"),
    }
    if jobs["limit_s"].count():
        found["limit"] = Measure("Limit used", _LIMIT_SHARE.median(), "share")
    for name in _recorded(jobs):
        found[name] = Measure(f"{EFFICIENCIES[name]} efficiency", _efficiency(name), "share")
    return found
