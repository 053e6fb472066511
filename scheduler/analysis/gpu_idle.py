"""GPU-hours that jobs held but did not use."""

import polars as pl

from scheduler.model.result import Result

_HOURS = ("held_gpu_h", "used_gpu_h", "idle_gpu_h")


def is_known(result: Result) -> bool:
    """Whether anything says how busy jobs keep their GPUs. The default, all the time, says nothing."""
    given = result.summary.get("gpu_loads_given", result.schedule.loads["phase"].count())  # Before format 3.
    return result.settings.gpu_load != 100 or bool(given)


def by_job(result: Result) -> pl.DataFrame:
    """The jobs that held a GPU, most idle first."""
    schedule = result.schedule
    gpus = schedule.units.filter(resource="gpu").group_by("segment").agg(pl.col("amount").sum())
    loads = schedule.loads.join(gpus, on="segment", maintain_order="left")
    held = (pl.col("end_s") - pl.col("start_s")) * pl.col("amount") / 3600
    hours = (
        loads.with_columns(job=schedule.segments["job"].gather(loads["segment"]))
        .group_by("job")
        .agg(held_gpu_h=held.sum(), used_gpu_h=(held * pl.col("gpu")).sum())
        .with_columns(idle_gpu_h=pl.col("held_gpu_h") - pl.col("used_gpu_h"))
        .sort("idle_gpu_h", "job", descending=[True, False])
    )
    return result.jobs.select("job_id", "name", "user")[hours["job"]].hstack(hours.select(_HOURS))


def by_user(jobs: pl.DataFrame) -> pl.DataFrame:
    """The rows of `by_job`, summed for each user."""
    users = jobs.group_by("user").agg(pl.len().alias("jobs"), pl.col(_HOURS).sum())
    return users.sort("idle_gpu_h", "user", descending=[True, False])
