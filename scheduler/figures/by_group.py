"""Waits, usage and outcomes of each group of jobs, as bars."""

from collections.abc import Callable
from typing import Any

import polars as pl

from scheduler.analysis import groups
from scheduler.analysis.groups import Only
from scheduler.analysis.metrics import FAILED
from scheduler.figures import filtered, style
from scheduler.figures.colouring import colouring, group_name
from scheduler.figures.memo import per_result
from scheduler.figures.names import shortened
from scheduler.figures.style import Figure, Trace
from scheduler.figures.view import View
from scheduler.model import units
from scheduler.model.result import Result
from scheduler.model.schedule import State

MOST = 10  # Bars. Sizes are few, and all have one.
_STATES = {"done": style.BLUE, "killed": style.RED, "failed": style.PINK, "rejected": style.ORANGE}
_STATES |= {"cancelled": style.NEUTRAL, "skipped": style.SKY, "failed in the log": style.PINK}
offered = per_result(groups.offered)


@per_result
def totals(result: Result, by: str, only: Only) -> pl.DataFrame:
    """`groups.by_group`, with a column `state_...` for the jobs in each state."""
    counts = {f"state_{state}": (pl.col("state") == state).sum() for state in State.categories}
    counts["done_failed"] = ((pl.col("state") == "done") & pl.col("recorded_state").is_in(FAILED)).sum()
    jobs = result.jobs.select(by, "state", "recorded_state").filter(filtered.kept(result, only))
    states = jobs.group_by(group=pl.col(by).cast(pl.String)).agg(**counts)
    return groups.by_group(result, by, only).join(states, "group", "left", maintain_order="left")


def group_waits(result: Result, view: View) -> Figure:
    return _measure(result, view, "mean_wait_s", units.duration)


def group_usage(result: Result, view: View) -> Figure:
    return _measure(result, view, "core_hours", hours)


def group_outcomes(result: Result, view: View) -> Figure:
    by, rows = _largest(result, view, "jobs")
    parts = {state: rows[f"state_{state}"] for state in State.categories}
    # A simulation runs such a job for as long as it really ran, which is no success.
    parts |= {"done": rows["state_done"] - rows["done_failed"], "failed in the log": rows["done_failed"]}
    traces = []
    for state, counts in parts.items():
        if counts.sum():
            texts = [
                f"{count:,} of {jobs:,} {state}" for count, jobs in zip(counts, rows["jobs"], strict=True)
            ]
            trace = _bars(by, rows, (100 * (counts / rows["jobs"])).to_list(), texts)
            marker = {"color": _STATES.get(state, style.GREEN)}
            traces.append(trace | {"name": state.capitalize(), "marker": marker})
    xaxis = style.axis(view, range=[0, 100], dtick=50, ticksuffix="%")
    layout = _layout(view, by, rows, xaxis, {"r": 20, "b": 36 + 19 * ((len(traces) + 1) // 2)})
    layout["legend"] |= {"y": 0, "yref": "container", "xref": "container", "maxheight": 1}
    return {"data": traces, "layout": layout | {"barmode": "stack", "showlegend": True}}


def hours(amount: float) -> str:
    return f"{amount:,.0f}" if amount >= 100 else f"{round(amount, 3):.3g}"


def _largest(result: Result, view: View, column: str) -> tuple[str, pl.DataFrame]:
    by = view.by or [*offered(result), "size"][0]
    rows = totals(result, by, view.only).drop_nulls(column)
    return by, rows if by == "size" else rows.sort(column, descending=True, maintain_order=True).head(MOST)


def _measure(result: Result, view: View, column: str, show: Callable[[float], str]) -> Figure:
    by, rows = _largest(result, view, column)
    values, colours = rows[column].to_list(), colouring(result, by, view.only)
    tints = dict(zip(colours.groups, colours.colours, strict=False))
    trace = _bars(by, rows, values, list(map(show, values))) | {
        "marker": {"color": [tints.get(group, style.NEUTRAL) for group in rows["group"]]},
        "text": list(map(show, values)),
        "textposition": "outside",
        "textfont": {"color": style.theme(view).ink},
        "cliponaxis": False,
    }
    xaxis = style.axis(view, visible=False, range=[0, max(values, default=0) or 1])
    return {"data": [trace], "layout": _layout(view, by, rows, xaxis, {"r": 84, "b": 8})}


def _bars(by: str, rows: pl.DataFrame, lengths: list[float], texts: list[str]) -> Trace:
    return {
        "type": "bar",
        "orientation": "h",
        "x": lengths,
        "y": list(range(len(rows))),
        "width": 0.62,
        "customdata": rows["group"].to_list(),
        "hovertext": [
            f"{group_name(by, group, 60)}: {text}" for group, text in zip(rows["group"], texts, strict=True)
        ],
        "hoverinfo": "text",
    }


def _layout(
    view: View, by: str, rows: pl.DataFrame, xaxis: dict[str, Any], margin: dict[str, int]
) -> dict[str, Any]:
    names = shortened([groups.label(by, group) for group in rows["group"]], 20)
    yaxis = style.axis(
        view,
        range=[max(1, len(rows)) - 0.5, -0.5],
        tickvals=list(range(len(rows))),
        ticktext=list(map(style.label, names)),
        automargin=True,
        showgrid=False,
        ticklabelstandoff=6,
    )
    height = 24 * max(1, len(rows)) + 4 + margin["b"]
    margin = {"l": 8, "t": 4} | margin
    return style.layout(view, height, xaxis=xaxis, yaxis=yaxis, margin=margin, showlegend=False)
