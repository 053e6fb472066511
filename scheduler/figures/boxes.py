"""Waits as box plots: a row for each group, and in it a box for each run."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from scheduler.analysis import groups
from scheduler.analysis.measures import MEASURES
from scheduler.analysis.metrics import WAIT, percentile
from scheduler.figures import style
from scheduler.figures.style import Figure, Trace
from scheduler.figures.view import View
from scheduler.figures.waits import log_axis
from scheduler.model import units

MOST_GROUPS = 8
ABOUT = (
    "A box holds the middle half of the waits, with a line at the median. "
    "Whiskers reach the 5th and 95th percentiles, and a dot marks the longest wait."
)
_RANKS = {"lowerfence": 5, "q1": 25, "median": 50, "q3": 75, "upperfence": 95, "longest": 100}
_FLOOR_S = 1  # A log axis has no zero, so shorter waits are drawn here.


class Sample(NamedTuple):
    jobs: pl.DataFrame  # Rows of a result's.
    name: str = ""  # A safe label.
    colour: str = style.BLUE


def wait_boxes(samples: Sequence[Sample], view: View, by: str, *, log: bool = True) -> Figure:
    """For all the jobs, and for the groups that wait most in total. Every mark is an observed wait."""
    figures = {name: percentile(WAIT, rank) for name, rank in _RANKS.items()}
    figures |= {"jobs": WAIT.count(), "total": WAIT.sum()}
    tables = [sample.jobs.group_by(group=pl.col(by).cast(pl.String)).agg(**figures) for sample in samples]
    totals = pl.concat(tables).filter(pl.col("jobs") > 0).group_by("group").agg(pl.sum("total", "jobs"))
    shown = totals.sort("total", "jobs", "group", descending=[True, True, False])["group"].to_list()
    shown, left_out = shown[:MOST_GROUPS], max(0, len(shown) - MOST_GROUPS)
    if by == "size":
        shown.sort(key=int)
    names = [groups.label(by, group) for group in shown]
    if len(names) != 1:  # A lone group is the whole.
        names.insert(0, "All groups")
    longest = max((wait for table in tables for wait in table["longest"].drop_nulls()), default=0)
    unit, suffix = (1, "") if log else MEASURES["max_wait_s"].scale(longest)
    traces: list[Trace] = []
    for index, (sample, table) in enumerate(zip(samples, tables, strict=True)):
        own = {row["group"]: row for row in table.to_dicts()}
        rows = [sample.jobs.select(**figures).row(0, named=True), *map(own.get, shown)][: len(names)]
        offset = 0.1 + 0.8 * (index + 0.5) / len(samples)
        boxes = [
            row | {"y": at + offset, "name": names[at]} for at, row in enumerate(rows) if row and row["jobs"]
        ]
        traces += _traces(sample, boxes, 0.6 / len(samples), unit, _FLOOR_S * log)
    title = f"Wait ({left_out:,} groups that wait less are left out)" if left_out else "Wait"
    if log:
        xaxis = log_axis(view, _FLOOR_S, max(longest, 10) * 1.3, title)
        xaxis["ticktext"][0], xaxis["range"][0] = f"≤ {units.duration(_FLOOR_S)}", math.log10(0.8 * _FLOOR_S)
    else:
        xaxis = style.axis(view, ticksuffix=suffix, rangemode="tozero", title={"text": title, "standoff": 8})
    height = len(names) * max(30, 8 + 15 * len(samples))
    yaxis = style.row_axis(view, 0, len(names), height, names.__getitem__)
    yaxis["minor"] = {"showgrid": True, "tickvals": list(range(len(names))), "gridcolor": yaxis["gridcolor"]}
    top = style.legend_height(view, traces) if len(samples) > 1 else 8
    margin = {"l": view.margins[0], "r": view.margins[1], "t": top, "b": 52}
    layout = style.layout(
        view, height + top + 52, xaxis=xaxis, yaxis=yaxis, margin=margin, showlegend=len(samples) > 1
    )
    return {"data": traces, "layout": layout | {"hovermode": "closest"}}


def _traces(
    sample: Sample, boxes: list[dict[str, Any]], width: float, unit: float, floor: float
) -> list[Trace]:
    places = {name: [max(box[name], floor) / unit for box in boxes] for name in _RANKS}
    rows, longest = [box["y"] for box in boxes], places.pop("longest")
    texts = [
        f"<b>{style.label(box['name'])}</b> {sample.name}<br>{units.counted(box['jobs'])} started"
        + "".join(
            f"<br>{rank}% within {units.duration(box[name])}" for name, rank in _RANKS.items() if rank > 5
        )
        for box in boxes
    ]
    line = {"color": sample.colour, "width": 1.5}
    drawn = {"type": "box", "orientation": "h", "name": sample.name, "y": rows, "width": width, "line": line}
    # Plotly would give a box's figures in bare seconds, so points at its median and longest wait answer.
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": longest + places["median"],
        "y": rows * 2,
        "marker": {"color": sample.colour, "size": 6, "opacity": [1] * len(rows) + [0] * len(rows)},
        "hovertext": texts * 2,
        "hoverinfo": "text",
        "showlegend": False,
    }
    return [drawn | places | {"hoverinfo": "skip", "boxpoints": False}, dots]
