"""Which colour each job gets."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scheduler.analysis import groups
from scheduler.analysis.groups import Only
from scheduler.figures import filtered
from scheduler.figures.memo import per_result
from scheduler.figures.style import BLUE, GREEN, NEUTRAL, ORANGE, PINK, RED, SERIES, label
from scheduler.model.result import Result

# Shades of viridis, which keep their order in grey and show on light and dark alike.
_WAITS = (
    (0, "No wait", "#5a5fb0"),
    (600, "Up to 10 min", "#3585a8"),
    (3600, "Up to 1 h", "#22a884"),
    (6 * 3600, "Up to 6 h", "#7ad151"),
    (86_400, "Up to 1 d", "#e8d324"),
    (np.inf, "Over 1 d", RED),
)
_RECORDED = {
    "done": ("Completed", BLUE),
    "failed": ("Failed", PINK),
    "killed": ("Timed out or requeued", RED),
    "cancelled": ("Cancelled", NEUTRAL),
    "unfinished": ("Unfinished", GREEN),
}
_KINDS = ("best-effort", "reservation", "immediate", "deadline")


@dataclass(frozen=True)
class Colouring:
    names: list[str]
    colours: list[str]
    of_job: NDArray[np.uint8]  # An index into both.
    groups: tuple[str, ...] = ()  # The values that the first colours stand for.


@per_result
def colouring(result: Result, by: str, only: Only = ()) -> Colouring:
    """By `wait`, by `state`, or by a key of `groups.KEYS` among the jobs that the filter keeps."""
    jobs = result.jobs
    if by == "wait":
        limits, names, colours = zip(*_WAITS, strict=True)
        classes = np.searchsorted(limits, jobs["wait_s"].fill_null(0).to_numpy())
        return Colouring(list(names), list(colours), classes.astype(np.uint8))
    if by == "state" and result.recorded:
        names, colours = zip(*_RECORDED.values(), strict=True)
        known = jobs["state"].replace_strict(
            list(_RECORDED), range(len(names)), default=0, return_dtype=pl.UInt8
        )
        return Colouring(list(names), list(colours), known.to_numpy())
    if by == "state":
        state = pl.when(pl.col("state") == "killed").then(2).when(pl.col("preemptions") > 0).then(1)
        classes = jobs.select(state.otherwise(0)).to_series().to_numpy()
        return Colouring(
            ["Done", "Done after preemption", "Killed"], [BLUE, ORANGE, RED], classes.astype(np.uint8)
        )
    return _by_group(jobs, by, filtered.kept(result, only) if only else None)


def _by_group(jobs: pl.DataFrame, by: str, kept: pl.Series | None) -> Colouring:
    """The groups that held most core-seconds get a colour each, and the rest share one. No users: by kind."""
    group = jobs[by].fill_null(0 if by == "size" else "")
    held = jobs.select(group=group, held=pl.col("cores") * pl.col("run_s"))
    held = (held if kept is None else held.filter(kept)).group_by("group", maintain_order=True).sum()
    named = held.filter(pl.col("group").cast(pl.String) != "")
    most = set(named.sort("held", descending=True, maintain_order=True)["group"].head(len(SERIES)))
    # As they first appear, so that pseudonyms get the colours of their names.
    top = sorted(most) if by == "size" else [name for name in held["group"] if name in most]
    if not top and by == "user":
        kinds = jobs["kind"].cast(pl.Enum(_KINDS)).to_physical().cast(pl.UInt8)
        names = [kind.capitalize() for kind in _KINDS] if kinds.max() else ["Job"]
        return Colouring(names, list(SERIES[: len(names)]), kinds.to_numpy())
    classes = group.replace_strict(top, range(len(top)), default=len(top), return_dtype=pl.UInt8)
    noun = groups.KEYS[by] if by in ("qos", "gpu_model") else by
    others = f"Other {noun}" + "s" * (by != "qos")
    names = [group_name(by, str(each)) for each in top] + [others if len(named) > len(top) else f"No {noun}"]
    return Colouring(names, [*SERIES[: len(top)], NEUTRAL], classes.to_numpy(), tuple(map(str, top)))


def group_name(by: str, value: str, longest: int = 24) -> str:
    """Logs number their users and queues, and a bare number in a legend explains nothing."""
    bare = value.isdigit() and by != "size"
    return label(f"{groups.KEYS[by]} {value}" if bare else groups.label(by, value), longest)


def user_name(user: str) -> str:
    return user and group_name("user", user)
