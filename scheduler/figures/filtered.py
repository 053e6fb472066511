"""A result, as far as it is about the jobs that a filter keeps."""

from dataclasses import replace

import numpy as np
import polars as pl

from scheduler.analysis import groups
from scheduler.analysis.groups import Only
from scheduler.analysis.tables import usage_of
from scheduler.energy.ranges import floats
from scheduler.figures.memo import per_result
from scheduler.figures.view import extent
from scheduler.model.result import Result
from scheduler.model.schedule import HOLDING


@per_result
def kept(result: Result, only: Only) -> pl.Series:
    """For each job, whether the filter keeps it."""
    return result.jobs.select(groups.matching(only).fill_null(False)).to_series()


def counting(result: Result, only: Only) -> Result:
    """The same run, in whose statistics of waits only those jobs count."""
    return _counting(result, only) if only else result


@per_result
def _counting(result: Result, only: Only) -> Result:
    return replace(result, jobs=result.jobs.with_columns(pl.col("counted") & kept(result, only)))


def usage(result: Result, only: Only) -> pl.DataFrame:
    """As `result.usage`, of those jobs alone."""
    return _usage(result, only) if only else result.usage


@per_result
def _usage(result: Result, only: Only) -> pl.DataFrame:
    jobs, outcomes, chosen = result.jobs, result.schedule.outcomes, kept(result, only)
    held = result.schedule.segments.filter(pl.col("kind").is_in(HOLDING))
    held = held.filter(chosen.gather(held["job"]))
    span = floats(result.usage["time_s"])[[0, -1]] if len(result.usage) else np.array(extent(result))
    withdrawn = ~outcomes["state"].is_in(["rejected", "skipped"]) & outcomes["ready_s"].is_not_null()
    gone = pl.coalesce("end_s", outcomes["dropped_s"], span[1]).clip(upper_bound=span[1])
    booked = pl.when(pl.col("kind") == "reservation").then("start_s")
    ready = pl.coalesce(booked, pl.max_horizontal("submit_s", "ready_s"))
    present = jobs.select(ready=pl.min_horizontal(ready, "start_s", gone), gone=gone)
    present = present.filter(chosen & (jobs["start_s"].is_not_null() | withdrawn))
    amounts = {
        "cores": floats(jobs["cores"].gather(held["job"])),
        "gpus": floats(jobs["gpus"].gather(held["job"])),
        "running": (held["kind"] == "run").to_numpy().astype(float),
        "waiting": -np.ones(len(held)),
    }
    came, left, since, until = map(floats, (*present, held["start_s"], held["end_s"]))
    return usage_of((span[0], span[1]), (came, left), (since, until), amounts)
