"""Why jobs waited: the reasons that the policy gave, as intervals that tile each wait."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from scheduler.model.causes import CAUSES
from scheduler.model.limits import MAX_NODES
from scheduler.model.result import Result
from scheduler.model.schedule import HOLDING, WAITS, Cause, Index

MOST_IN_THE_WAY = 100


class Interval(NamedTuple):
    start_s: float
    end_s: float
    cause: str
    in_the_way: list[int]  # Rows of `jobs`, those that mattered most first.

    @property
    def title(self) -> str:
        return CAUSES[self.cause]


def intervals(result: Result, job: int | None = None) -> pl.DataFrame:
    """`job`, `start_s`, `end_s`, `cause` and `by`, for one job or for all that waited."""
    if job is None:
        return _intervals(result, (result.jobs["wait_s"] > 0).arg_true())
    return _intervals(result, pl.Series([job] if result.jobs["wait_s"][job] else [], dtype=Index))


def _intervals(result: Result, numbers: pl.Series) -> pl.DataFrame:
    """Of the jobs in these rows, which all waited."""
    jobs, given, chosen = result.jobs, result.schedule.waits, np.zeros(len(result.jobs), bool)
    chosen[numbers.to_numpy()] = True
    unexplained = pl.select(
        job=numbers, start_s=jobs["ready_s"][numbers], cause=pl.lit("policy", Cause), by=pl.lit(None, Index)
    )
    rows = pl.concat([unexplained.cast(WAITS), given.filter(chosen[given["job"].to_numpy()])])
    rows = (
        rows.sort("start_s", maintain_order=True)
        .sort("job", maintain_order=True)  # Twice by one key is faster than once by two.
        .with_columns(
            submit_s=pl.lit(jobs["submit_s"]).gather(pl.col("job")),
            began=pl.lit(jobs["start_s"]).gather(pl.col("job")),
        )
        .filter(pl.col("start_s") < pl.col("began"))
    )
    opens, closes = (pl.col("job").ne_missing(pl.col("job").shift(n)) for n in (1, -1))
    next_start = pl.col("start_s").shift(-1)
    changes = pl.any_horizontal(
        pl.col(name).ne_missing(pl.col(name).shift()) for name in ("job", "cause", "by")
    )
    return (
        rows.filter(closes | (next_start > pl.col("start_s")))
        .filter(changes)
        .select(
            "job",
            start_s=pl.when(opens).then("submit_s").otherwise("start_s"),
            end_s=pl.when(closes).then("began").otherwise(next_start),
            cause="cause",
            by="by",
        )
    )


def explain(result: Result, job: int, most: int | None = None) -> list[Interval]:
    """One job's wait, from its submission to its first start; or the first `most` intervals of it."""
    own = intervals(result, job)[:most]
    if own.is_empty():
        return []
    during = (pl.col("start_s") < own["end_s"][-1]) & (pl.col("end_s") > own["start_s"][0])
    heads = own.clear()
    if "behind" in own["cause"].to_list():
        queued = (result.jobs["submit_s"] < own["end_s"][-1]) & (result.jobs["start_s"] > own["start_s"][0])
        heads = _intervals(result, (queued & (result.jobs["wait_s"] > 0)).arg_true()).filter(during)
    held = result.schedule.segments.filter(pl.col("kind").is_in(HOLDING), during)
    held = held.hstack(result.jobs.select("cores", "gpus", "memory_mb", "user")[held["job"]])
    return [
        Interval(
            start,
            end,
            cause,
            [by] if by is not None else _in_the_way(result, job, start, end, cause, held, heads),
        )
        for _, start, end, cause, by in own.iter_rows()
    ]


def _in_the_way(
    result: Result, job: int, start: float, end: float, cause: str, held: pl.DataFrame, heads: pl.DataFrame
) -> list[int]:
    weight = pl.min_horizontal("end_s", end) - pl.max_horizontal("start_s", start)
    if cause == "parent":
        parents = result.dependencies.filter(job=job)["parent"].unique(maintain_order=True)
        return [row for row in parents if (result.jobs["end_s"][row] or 0) > start][:MOST_IN_THE_WAY]
    if cause == "behind":
        rows = heads.filter(~pl.col("cause").is_in(["behind", "parent", "window", "shifted", "limit"]))
    elif cause == "limit":
        rows = held.filter(user=result.jobs["user"][job])
    elif cause in ("cores", "gpus", "memory", "resource", "fragmented", "cap"):
        rows = held
        weight *= pl.col({"gpus": "gpus", "memory": "memory_mb"}.get(cause, "cores"))
    else:
        return []
    ranked = rows.filter(weight > 0).group_by("job").agg(weight=weight.sum())
    return ranked.sort("weight", "job", descending=[True, False])["job"].head(MOST_IN_THE_WAY).to_list()


def totals(result: Result, job: int | None = None) -> pl.DataFrame:
    """`cause`, `seconds`, `share` and `jobs`, the largest first. Over all jobs, warm-up is left out."""
    parts = intervals(result, job)
    return (
        parts.filter(result.jobs["counted"].gather(parts["job"]) | (job is not None))
        .group_by("cause")
        .agg(seconds=(pl.col("end_s") - pl.col("start_s")).sum(), jobs=pl.col("job").n_unique())
        .with_columns(share=pl.col("seconds") / pl.col("seconds").sum())
        .sort("seconds", "cause", descending=[True, False])
    )


class Bottleneck(NamedTuple):
    sentence: str
    what_if: str  # What to try, or empty if no setting would help.
    settings: dict[str, Any]


def bottleneck(result: Result, shares: pl.DataFrame) -> Bottleneck | None:
    """The largest cause among `totals`, and the change that would test it."""
    if shares.is_empty():
        return None
    cause, share = shares.select("cause", "share").row(0)
    title = CAUSES[cause]
    sentence = f"The largest cause, with {share:.0%} of all waiting: {title[0].lower()}{title[1:]}."
    settings = result.settings
    larger = min(result.site.nodes + max(1, result.site.nodes // 4), MAX_NODES)
    grow = f"Try {larger:,} nodes", {"resize_nodes": larger, "resize_gpus": ""}
    cap = round((settings.power_cap or 0) * 1.25)
    limits = dict.fromkeys(("user_max_jobs", "user_max_cores", "user_max_gpus"), "")
    packed = settings.placement in ("fullest", "draw")
    remedies: dict[str, tuple[str, dict[str, Any]]] = {
        **dict.fromkeys(("cores", "gpus", "memory", "resource", "delay", "slot"), grow),
        "fragmented": grow if packed else ("Try the fullest nodes first", {"placement": "fullest"}),
        "behind": ("Try EASY backfilling", {"backfill": "easy"}),
        "shifted": ("Try without shifting", {"shift": "off"}),
        "boot": ("Try keeping the nodes on", {"power_down_after": ""}),
        "cap": (f"Try a cap of {cap:,} W", {"power_cap": cap}),
        "image": ("Try twice the bandwidth", {"bandwidth": settings.bandwidth * 2, "transfer_time": ""}),
        "limit": ("Try without users' limits", limits),
        "standing": ("Try without standing reservations", {"standing_reservations": ""}),
        "outage": ("Try without outages", {"outages": "", "node_mtbf": ""}),
        "drain": ("Try without triggers", {"triggers": ""}),
        "draw": ("Try the first node that fits", {"placement": "first"}),
    }
    return Bottleneck(sentence, *remedies.get(cause, ("", {})))
