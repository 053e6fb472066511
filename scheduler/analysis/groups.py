"""Jobs by partition, account, user, QoS, size or GPU model: what every Group by control works with."""

from collections.abc import Collection, Iterable

import numpy as np
import polars as pl

from scheduler.analysis.metrics import FAILED, WAIT, percentile
from scheduler.energy.ranges import cover, floats, ints, locate, sums
from scheduler.model.result import Result
from scheduler.model.units import counted

KEYS = {
    "partition": "Partition",
    "account": "Account",
    "user": "User",
    "qos": "QoS",
    "size": "Size",
    "gpu_model": "GPU model",
}
# Pairs of key and value. A job matches if it has one of the values given for each key.
Only = tuple[tuple[str, str], ...]
MOST_FILTERS = 50


def offered(result: Result) -> dict[str, str]:
    """The keys that tell this result's jobs apart, with their labels."""
    varies = result.jobs.select((pl.col(*KEYS) != pl.col(*KEYS).first()).any()).row(0, named=True)
    return {key: title for key, title in KEYS.items() if varies[key]}


def usual(keys: Collection[str]) -> str:
    """Which of those offered to group by until the reader chooses."""
    return next(key for key in ("account", "user", *KEYS) if key in keys) if keys else "size"


def parse(texts: Iterable[str]) -> Only:
    """From texts like `account:physics`. One with no known key is passed over."""
    pairs = {(key, value) for key, colon, value in (text.partition(":") for text in texts) if colon}
    return tuple(sorted(pair for pair in pairs if pair[0] in KEYS))[:MOST_FILTERS]


def matching(only: Only) -> pl.Expr:
    """True for the rows of `jobs` that the filter keeps."""
    tests = [
        pl.col(key).cast(pl.String).is_in([value for own, value in only if own == key]) for key in dict(only)
    ]
    return pl.all_horizontal(tests) if tests else pl.col("job_id").is_not_null()


def label(key: str, value: object) -> str:
    """A group's name, for people."""
    if key != "size" or not str(value).isdecimal() or len(str(value)) > 12:
        return str(value) or "(none)"
    size = int(str(value))
    return counted(size, "core") if size <= 2 else f"{size // 2 + 1:,}–{size:,} cores"


def by_group(result: Result, by: str, only: Only = ()) -> pl.DataFrame:
    """A row for each group: sizes in order, others by their core-hours. docs/outputs.md has the columns."""
    state, recorded, hours = pl.col("state"), pl.col("recorded_state"), pl.col("run_s") / 3600
    figures = {
        "jobs": pl.len(),
        "failed": recorded.is_in(FAILED).sum(),
        "core_hours": (hours * pl.col("cores")).sum(),
        "gpu_hours": (hours * pl.col("gpus")).sum(),
        "mean_wait_s": WAIT.mean(),
        "median_wait_s": WAIT.median(),
        "p95_wait_s": percentile(WAIT, 95),
        "max_wait_s": WAIT.max(),
        "counted": WAIT.count(),
        **{name: (state == name).sum() for name in ("done", "killed", "rejected")},
        "energy_j": pl.when(pl.col("energy_j").count() > 0).then(pl.col("energy_j").sum()),
    }
    groups = result.jobs.lazy().filter(matching(only)).group_by(group=by).agg(**figures).collect()
    # Threads add in an order that varies, and equal runs must give equal digits.
    groups = groups.with_columns(pl.col(pl.Float64).round_sig_figs(12))
    order = ["group"] if by == "size" else [-pl.col("core_hours"), "group"]
    return groups.sort(order).with_columns(pl.col("group").cast(pl.String))


def partition_utilization(result: Result) -> pl.DataFrame:
    """For each partition, the share of its nodes' cores and GPUs that any job held in the measured time."""
    site, schedule, summary = result.inventory, result.schedule, result.summary
    since = (summary["first_submit_s"] or 0) + result.settings.warm_up
    length = summary["measured_s"]
    start, end = (
        floats(schedule.segments[name]).clip(since, since + length) for name in ("start_s", "end_s")
    )
    holds, gpus = schedule.holds.drop_nulls("first_core"), schedule.units.filter(resource="gpu")
    seconds = (end - start)[ints(holds["segment"])]
    # The core-seconds below each edge of a span of like nodes.
    edges = np.array([span.first_core for span in site.spans] + [site.cores], dtype=np.float64)
    below = np.zeros(len(edges))
    for column, sign in (("first_core", 1), ("end_core", -1)):
        cores = floats(holds[column])
        after, last = locate(edges, cores) + 1, np.full(len(cores), len(edges))
        below += sign * (
            edges * cover(after, last, seconds, len(edges)) - cover(after, last, seconds * cores, len(edges))
        )
    spans = locate(np.array([span.first for span in site.spans]), ints(gpus["node"]))
    gpu_s = sums(spans, (end - start)[ints(gpus["segment"])] * floats(gpus["amount"]), len(site.spans))
    rows = [
        (name, node.count, node.count * node.cores, node.count * node.gpu_count, own_core_s, own_gpu_s)
        for span, own_core_s, own_gpu_s in zip(site.spans, np.diff(below), gpu_s, strict=True)
        for node in [span.node]
        for name in node.partitions
    ]
    counts = dict.fromkeys(("nodes", "cores", "gpus"), pl.Int64)
    schema = {"partition": pl.String, **counts, "core_s": pl.Float64, "gpu_s": pl.Float64}
    totals = pl.DataFrame(rows, schema, orient="row").group_by("partition").sum()
    shares = {
        name: pl.when(pl.col(size) * length > 0).then((pl.col(held) / pl.col(size) / length).round(9).abs())
        for name, held, size in (("utilization", "core_s", "cores"), ("gpu_utilization", "gpu_s", "gpus"))
    }
    table = totals.select("partition", *counts, **shares)
    return table.sort("utilization", "partition", descending=[True, False], nulls_last=True)
