"""From what a recorded job held, or else asked for, to its tasks."""

from itertools import groupby
from typing import Literal, NamedTuple

import polars as pl

from scheduler.model.workload import Tasks, evenly


class Request(NamedTuple):
    tasks: tuple[Tasks, ...]
    spread: Literal["any", "one-per-node"]
    exclusive: bool


def amounts(rows: pl.DataFrame) -> list[pl.Expr]:
    """The arguments of `request`. What a job got counts first: one CPU may have been a whole node."""
    # Where Slurm does not count memory, every job seems to ask for all that its nodes have.
    uncounted = rows["memory_mb"].max() == 0
    return [
        pl.coalesce("nodes", "asked_nodes"),
        pl.coalesce("cores", "asked_cores"),
        pl.coalesce("memory_mb", 0 if uncounted else "asked_memory_mb", 0),
        pl.when(pl.col("gpus") > 0).then("gpus").otherwise("asked_gpus").fill_null(0),
        pl.coalesce("asked_gpu_models", "gpu_models").alias("gpu_models"),
        pl.col("host_cores"),
        pl.col("host_gpus"),
        pl.col("host_memory_mb"),
        pl.col("exclusive").fill_null(False),
    ]


def request(
    nodes: float | None,
    cores: float | None,
    memory_mb: float,
    gpus: float,
    gpu_models: str | None,
    host_cores: str | None,
    host_gpus: str | None,
    host_memory_mb: str | None,
    exclusive: bool,
) -> Request:
    """A task for each node. A log that counts only nodes holds them whole."""
    total, models = cores or nodes or 1, tuple((gpu_models or "").split())
    tasks = evenly(max(1, int(nodes or gpus or total)), _whole(total), memory_mb, _whole(gpus), models)
    if host_cores and host_gpus:
        own = list(map(int, host_cores.split(",")))
        memory = (
            map(float, host_memory_mb.split(",")) if host_memory_mb else (memory_mb * n / total for n in own)
        )
        shares = list(zip(own, memory, map(int, host_gpus.split(",")), strict=True))
        if len(set(shares)) > 1:
            tasks = tuple(
                Tasks(len(list(alike)), *share, models if share[2] else ())
                for share, alike in groupby(shares)
            )
    return Request(
        tasks, "one-per-node" if nodes and nodes > 1 else "any", bool(nodes and (exclusive or not cores))
    )


def _whole(amount: float) -> float:
    return amount if amount % 1 else int(amount)
