"""What only a log can show: its use over time and through the week, and what jobs left unused."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from scheduler.analysis import outcomes
from scheduler.analysis.groups import Only
from scheduler.analysis.outcomes import Measure
from scheduler.energy.ranges import Floats, floats, ints, sums
from scheduler.figures import filtered, series, style
from scheduler.figures.colouring import colouring
from scheduler.figures.memo import per_result
from scheduler.figures.style import Figure
from scheduler.figures.view import View
from scheduler.model import units
from scheduler.model.result import Result

DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_SHOW: dict[str, Callable[[float], str]] = {
    "seconds": units.duration,
    "share": units.percent,
    "count": series.jobs,
}
_STEPS_S = (1, 10, 30, 60, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, 86_400, 7 * 86_400)


def builders(result: Result) -> dict[str, Callable[[Result, View], Figure]]:
    found = {"cores_by_group": cores_by_group, "by_arrival": by_arrival}
    if result.summary["epoch_s"] is not None:
        found["by_hour"] = by_hour
    if len(outcomes.limit_shares(result.jobs)):
        found["limit_used"] = lambda result, view: _histogram(
            view, outcomes.limit_shares(kept(result, view.only))["share"]
        )
    return found | {name: _of_column(name) for name in outcomes.efficiencies(result.jobs)}


@per_result
def kept(result: Result, only: Only) -> pl.DataFrame:
    """The figures of the jobs that the filter keeps."""
    jobs = result.jobs.select("state", "recorded_state", "kind", "counted", pl.col(pl.Float64))
    return jobs.filter(filtered.kept(result, only)) if only else jobs


def cores_by_group(result: Result, view: View) -> Figure:
    window, colours = view.window(result, 4), colouring(result, view.by or "user", view.only)
    segments, edges = result.schedule.segments, window.edges
    job = ints(segments["job"])
    cores = (floats(result.jobs["cores"]) * filtered.kept(result, view.only).to_numpy())[job]
    offset, shape = colours.of_job[job].astype(np.int64) * len(edges), (len(colours.names), len(edges))
    held = np.zeros(shape)  # Core-seconds up to each edge.
    for column, sign in (("start_s", 1), ("end_s", -1)):
        times = floats(segments[column]).clip(edges[0], edges[-1])
        at = offset + np.searchsorted(edges, times)
        amounts, moments = (
            sums(at, each, held.size).reshape(shape).cumsum(1) for each in (cores, cores * (times - edges[0]))
        )
        held += sign * (amounts * (edges - edges[0]) - moments)
    means = (np.diff(held) / np.diff(edges)).round(3).clip(0)
    shown = [each for each in zip(colours.names, means, colours.colours, strict=True) if each[1].any()]
    traces = [
        series.line(name, edges, values, colour, width=0) | {"stackgroup": "cores", "fillcolor": colour}
        for name, values, colour in shown
    ]
    readings: list[series.Reading] = [("Cores held", means.sum(0), series.jobs)]
    readings += [(name, np.where(values > 0, values, np.nan), series.jobs) for name, values, _ in shown]
    return series.chart(view, window, 180, [*traces, series.hover(window, readings)], tickformat=",~g")


def _measure(result: Result, view: View) -> Measure:
    offered = outcomes.measures(result.jobs)
    return offered.get(view.metric, offered["wait"])


def _totals(jobs: pl.DataFrame, place: pl.Expr, measure: Measure, size: int) -> Floats:
    """NaN where no job arrived."""
    totals = jobs.group_by(place=place.cast(pl.Int64)).agg(total=measure.total.cast(pl.Float64))
    values = np.full(size, np.nan)
    values[ints(totals["place"])] = floats(totals["total"])
    return values


def _ticks(measure: Measure, highest: float, most: int) -> dict[str, Any]:
    least = max(highest, 1e-3 if measure.unit == "share" else 1) / most
    step = style.round_step(max(least, 0.01 if measure.unit == "share" else 1))
    if measure.unit == "seconds":
        step = next((each for each in _STEPS_S if each >= least), 86_400 * style.round_step(least / 86_400))
    ticks = np.arange(0, highest + step, step).tolist()
    return {"tickvals": ticks, "ticktext": list(map(_SHOW[measure.unit], ticks))}


def by_arrival(result: Result, view: View) -> Figure:
    window, measure = view.window(result, 12), _measure(result, view)
    jobs = kept(result, view.only).filter(pl.col("submit_s").is_between(window.start_s, window.end_s))
    width = (window.end_s - window.start_s) / window.pixels
    place = ((pl.col("submit_s") - window.start_s) // width).clip(0, window.pixels - 1)
    values = _totals(jobs, place, measure, window.pixels)
    texts = [
        "" if np.isnan(value) else f"<b>Around {time}</b><br>{measure.title}: {_SHOW[measure.unit](value)}"
        for time, value in zip(series.moments(window), values.tolist(), strict=True)
    ]
    trace = {
        "type": "bar",
        "name": f"{measure.title}, by arrival in steps of {units.duration(width)}",
        "x": series.middles(window).round(4).tolist(),
        "y": values.round(4).tolist(),
        "width": 0.85 * width,
        "marker": {"color": style.BLUE},
        "hovertext": texts,
        "hoverinfo": "text",
    }
    return series.chart(view, window, 150, [trace], **_ticks(measure, np.nanmax(values, initial=0), 5))


def by_hour(result: Result, view: View) -> Figure:
    measure, zone = _measure(result, view), view.calendar.zone if view.calendar else "UTC"
    seconds = (pl.col("submit_s") + result.summary["epoch_s"]).cast(pl.Int64)
    time = pl.from_epoch(seconds).dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    place = (time.dt.weekday().cast(pl.Int32) - 1) * 24 + time.dt.hour()
    values = _totals(kept(result, view.only), place, measure, 7 * 24).reshape(7, 24)
    show, ramp, highest = _SHOW[measure.unit], style.theme(view).ramp, np.nanmax(values, initial=0)
    trace = {
        "type": "heatmap",
        "name": measure.title,
        "x": [hour + 0.5 for hour in range(24)],
        "y": list(DAYS),
        "z": values.round(4).tolist(),
        "text": [
            [
                "" if np.isnan(value) else f"<b>{day} {hour:02}:00</b><br>{measure.title}: {show(value)}"
                for hour, value in enumerate(row)
            ]
            for day, row in zip(DAYS, values.tolist(), strict=True)
        ],
        "hoverinfo": "text",
        "hoverongaps": False,
        "colorscale": [[n / (len(ramp) - 1), colour] for n, colour in enumerate(ramp)],
        "zmin": 0,
        "zmax": float(highest) or 1,
        "xgap": 1,
        "ygap": 1,
        "colorbar": {"thickness": 8, "outlinewidth": 0, **_ticks(measure, highest, 4)},
    }
    hours = list(range(0, 24, 6 if view.narrow else 3))
    xaxis = style.axis(
        view, showgrid=False, range=[0, 24], tickvals=hours, ticktext=[f"{h:02}:00" for h in hours]
    )
    yaxis = style.axis(view, showgrid=False, autorange="reversed", ticklabelstandoff=4)
    margin = {"l": 40 if view.narrow else view.margins[0], "r": 8, "t": 8, "b": 24}
    return {"data": [trace], "layout": style.layout(view, 200, xaxis=xaxis, yaxis=yaxis, margin=margin)}


def _of_column(name: str) -> Callable[[Result, View], Figure]:
    return lambda result, view: _histogram(view, kept(result, view.only)[name].drop_nulls())


def _histogram(view: View, shares: pl.Series) -> Figure:
    """In tenths. A share above 100% is in the last."""
    counts = np.bincount((floats(shares) * 10 + 1e-9).astype(np.int64).clip(0, 9), minlength=10).tolist()
    trace = {
        "type": "bar",
        "name": "Jobs",
        "x": list(range(5, 100, 10)),
        "y": counts,
        "width": 9,
        "marker": {"color": style.BLUE},
        "hovertext": [
            f"{10 * n}% to {10 * n + 10}%: {units.counted(count)}" for n, count in enumerate(counts)
        ],
        "hoverinfo": "text",
    }
    xaxis = style.axis(view, showgrid=False, range=[0, 100], dtick=20, ticksuffix="%")
    yaxis = style.axis(
        view,
        automargin=True,
        title={"text": "Jobs", "standoff": 10},
        ticklabelstandoff=4,
        **series.jobs_axis(max(counts)),
    )
    margin = {"l": 8, "r": 20, "t": 8, "b": 24}
    return {
        "data": [trace],
        "layout": style.layout(view, 160, xaxis=xaxis, yaxis=yaxis, margin=margin, showlegend=False),
    }
