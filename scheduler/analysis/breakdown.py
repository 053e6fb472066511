"""The jobs' energy, by who or what used it."""

from typing import Literal

import polars as pl

from scheduler.model.result import Result


def energy_by(result: Result, column: Literal["user", "queue", "kind"]) -> pl.DataFrame:
    """For each value of the column: `jobs` that ran and their `energy_j`, largest first."""
    ran = result.jobs.select(column, "energy_j").drop_nulls("energy_j")
    totals = ran.group_by(column).agg(pl.len().alias("jobs"), pl.col("energy_j").sum())
    return totals.sort("energy_j", column, descending=[True, False])
