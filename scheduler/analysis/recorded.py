"""Simulated waits held against those that a log records."""

from typing import Any

import polars as pl

from scheduler.analysis.metrics import percentile

COMPARED = ("wait_s", "recorded_wait_s")


def compared(jobs: pl.DataFrame) -> pl.DataFrame:
    """Both waits, of the counted jobs that have both."""
    return jobs.select("counted", *COMPARED).filter("counted").drop_nulls()


def of_recorded(jobs: pl.DataFrame) -> list[dict[str, Any]]:
    """Each statistic as recorded and as simulated, over the same jobs. Empty if nothing is recorded."""
    both = compared(jobs)
    waits = pl.col("recorded_wait_s", "wait_s")
    statistics: dict[str, Any] = {
        "Mean": waits.mean(),
        "Median": waits.median(),
        "95th percentile": [percentile(pl.col(name), 95) for name in reversed(COMPARED)],
        "Longest": waits.max(),
    }
    return [
        dict(zip(("statistic", "recorded_s", "simulated_s"), (name, *both.select(of).row(0)), strict=True))
        for name, of in statistics.items()
        if len(both)
    ]
