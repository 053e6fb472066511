"""How a log's jobs ended, and how much of what they asked for they used."""

import polars as pl

from scheduler.analysis.metrics import FAILED

EFFICIENCIES = {"cpu_efficiency": "CPU", "memory_efficiency": "Memory", "gpu_efficiency": "GPU"}
# What each efficiency is a share of, for each second that the job ran.
_HELD = {"cpu_efficiency": "cores", "memory_efficiency": "memory_mb", "gpu_efficiency": "gpus"}


def by_outcome(jobs: pl.DataFrame) -> pl.DataFrame:
    """The `jobs` and `core_hours` of each of the log's end states, with all kinds of failure as one."""
    outcome = pl.col("recorded_state").replace(dict.fromkeys(FAILED, "failed") | {"": "completed"})
    hours = (pl.col("cores") * pl.col("run_s")).sum() / 3600
    totals = jobs.lazy().group_by(outcome=outcome).agg(jobs=pl.len(), core_hours=hours.round_sig_figs(12))
    return totals.sort("core_hours", "outcome", descending=[True, False]).collect()


def limit_shares(jobs: pl.DataFrame) -> pl.DataFrame:
    """The `share` of its limit that each completed job ran for."""
    share = (pl.col("run_s") / pl.col("limit_s")).clip(0, 1)
    return jobs.lazy().filter(state="done").select(share=share).drop_nulls().collect()


def efficiencies(jobs: pl.DataFrame) -> dict[str, tuple[int, float]]:
    """For each that any job has: how many do, and its mean over all that they held."""
    found = {}
    for name in filter(jobs.columns.__contains__, EFFICIENCIES):
        held = (pl.col(_HELD[name]) * pl.col("run_s")).filter(pl.col(name).is_not_null()).sum()
        used = (pl.col(name) * pl.col(_HELD[name]) * pl.col("run_s")).sum()
        count, whole, part = jobs.select(pl.col(name).count(), held=held, used=used).row(0)
        if whole:
            found[name] = count, part / whole
    return found
