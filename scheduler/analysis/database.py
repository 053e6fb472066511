"""A run as a SQLite file in the manner of Moab's statistics database. docs/gpus.md describes the columns."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl

from scheduler.analysis import events, gpu_table
from scheduler.energy.gpu import Simulated
from scheduler.model.result import Result
from scheduler.model.workload import Tasks, Workload

FORMAT_VERSION = 1
MOST_GPU_SAMPLES = 30_000  # Each is a row of GenericMetrics for every metric.
_BATCH = 50_000
col = pl.col


def write(result: Result, workload: Workload, path: Path) -> None:
    """`workload` is the one that was run: it knows the requests, which the result does not keep."""
    tables = {
        "Nodes": [_nodes(result)],
        "Jobs": [_jobs(result, workload)],
        "Requests": [_requests(workload)],
        "Events": [_events(result)],
        "GenericMetrics": _metrics(result),
    }
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(f"PRAGMA user_version = {FORMAT_VERSION}; PRAGMA journal_mode = OFF")
        for name, batches in tables.items():
            _fill(database, name, batches)


def _fill(database: sqlite3.Connection, name: str, batches: Iterable[pl.DataFrame]) -> None:
    for batch in batches:
        columns = ", ".join(
            f"{column} {'INTEGER' if kind.is_integer() else 'REAL' if kind.is_float() else 'TEXT'}"
            for column, kind in batch.schema.items()
        )
        database.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
        rows = batch.iter_rows(buffer_size=_BATCH)
        database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * batch.width)})", rows)


def _resources(gpus: float, named: dict[str, float]) -> str | None:
    return (
        ",".join(f"{name}:{amount:g}" for name, amount in {"gpus": gpus, **named}.items() if amount) or None
    )


def _nodes(result: Result) -> pl.DataFrame:
    spans, times = result.inventory.spans, result.power["time_s"]
    tracked = times[-1] - times[0] if len(times) else 0
    schema = {
        "ConfiguredProcessors": pl.Int64,
        "ConfiguredMemory": pl.Float64,
        "ConfigGres": pl.String,
        "ProcessorSpeed": pl.Float64,
    }
    rows = [
        (node.cores, node.memory_mb, _resources(node.gpu_count, node.resources), node.processors[0].speed)
        for node in (span.node for span in spans)
    ]
    kinds = np.repeat(np.arange(len(spans)), [span.node.count for span in spans])
    return pl.DataFrame(rows, schema, orient="row")[kinds].select(
        pl.Series("ID", result.inventory.names),
        pl.all(),
        TotalNodeActiveTime=result.nodes["busy_s"],
        TotalNodeUpTime=tracked - result.nodes["off_s"],
        TotalTimeTracked=pl.lit(tracked, pl.Float64),
        Energy=result.nodes["energy_j"],
    )


def _jobs(result: Result, workload: Workload) -> pl.DataFrame:
    segments, loads = result.schedule.segments, result.schedule.loads
    seconds = col("end_s") - col("start_s")
    # Loads tile the time for which a job holds its cores.
    held = loads.group_by(job=segments["job"].gather(loads["segment"])).agg(
        held=seconds.sum(), used=(seconds * col("cpu")).sum()
    )
    pause = (col("start_s").shift(-1) - col("end_s")).filter(col("outcome") == "suspended").sum()
    paused = segments.filter(kind="run").group_by("job").agg(paused=pause)
    schema = {
        "job_id": pl.String,
        "group": pl.String,
        "account": pl.String,
        "qos": pl.String,
        "priority": pl.Float64,
    }
    given = pl.DataFrame(
        [(j.id, j.group, j.account, j.qos, j.priority) for j in workload.jobs], schema, orient="row"
    )
    jobs = result.jobs.with_columns(job=pl.row_index().cast(pl.Int32))
    for other, key in ((held, "job"), (paused, "job"), (given, "job_id")):
        jobs = jobs.join(other, on=key, how="left", maintain_order="left")
    return jobs.with_columns(col(pl.String).replace("", None)).select(
        ID="job_id",
        Name="name",
        Owner="user",
        OwnerGroup="group",
        Account="account",
        QOS="qos",
        Class="queue",
        UserPriority="priority",
        State="state",
        SubmitTime="submit_s",
        StartTime="start_s",
        CompletionTime="end_s",
        RequestedMaxWalltime="limit_s",
        UsedWalltime="run_s",
        SuspendTime=col("paused").fill_null(0),
        ProcessorCount="cores",
        GPUCount="gpus",
        PSDedicated=col("held").fill_null(0) * col("cores"),
        PSUtilized=col("used").fill_null(0) * col("cores"),
        BlockMsg="reason",
        Energy="energy_j",
    )


def _requests(workload: Workload) -> pl.DataFrame:
    def row(job: str, spread: str, index: int, tasks: Tasks) -> tuple[object, ...]:
        nodes = {"one-node": 1, "one-per-node": tasks.count}.get(spread)
        return (
            job,
            index,
            nodes,
            tasks.count,
            tasks.cores,
            tasks.memory_mb,
            _resources(tasks.gpus, tasks.resources),
        )

    schema = {
        "JobID": pl.String,
        "RIndex": pl.Int64,
        "MinNodeCount": pl.Int64,
        "MinTaskCount": pl.Int64,
        "ProcsPerTask": pl.Float64,
        "MemPerTask": pl.Float64,
        "GenericResources": pl.String,
    }
    rows = [row(job.id, job.spread, *numbered) for job in workload.jobs for numbered in enumerate(job.tasks)]
    return pl.DataFrame(rows, schema, orient="row")


def _events(result: Result) -> pl.DataFrame:
    log = events.log(result)
    nodes = pl.Series(result.inventory.names).gather(log["node"])
    return log.select(
        ID=pl.row_index() + 1,
        EventTime="time_s",
        EventType="event",
        ObjectType=pl.when(col("job").is_null()).then(pl.lit("node")).otherwise(pl.lit("job")),
        ObjectID=pl.coalesce(result.jobs["job_id"].gather(log["job"]), nodes),
        Description="detail",
    )


def _metrics(result: Result) -> Iterator[pl.DataFrame]:
    yield pl.DataFrame(
        schema={"NodeID": pl.String, "SampleTime": pl.Float64, "Name": pl.String, "Value": pl.Float64}
    )
    if not result.inventory.gpus or not result.summary["makespan_s"]:
        return
    fleet = Simulated(result)
    interval = gpu_table.shortest_interval(fleet, fleet.span, MOST_GPU_SAMPLES)
    for batch in gpu_table.batches(fleet, fleet.span, interval):
        keys = {"NodeID": col("node"), "SampleTime": col("gpu_timestamp")}
        wide = batch.with_columns(**keys).drop("node")
        yield wide.unpivot(index=list(keys), variable_name="Name", value_name="Value").drop_nulls()
