"""Jobs by partition, account, user, QoS, size or GPU model: what every Group by control works with."""

from collections.abc import Collection, Iterable

import polars as pl

from scheduler.analysis.metrics import FAILED, WAIT, percentile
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
