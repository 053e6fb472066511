"""Several results over one time axis, and their waits side by side."""

import math
from collections.abc import Callable, Sequence
from string import ascii_uppercase

import numpy as np
import polars as pl

from scheduler.energy.window import Window
from scheduler.figures import gantt, series, style
from scheduler.figures.style import Figure
from scheduler.figures.view import View, extent
from scheduler.model import units
from scheduler.model.result import Result

Named = Sequence[tuple[str, Result]]
_DASHES = ("solid", "solid", "solid", "dash", "dash", "dash")
_WAIT_TICKS = (
    1,
    3,
    10,
    30,
    60,
    180,
    600,
    1800,
    *(3600 * hours for hours in (1, 3, 8, 24, 72, 240, 720, 2400)),
)
_MOST_STEPS = 400


class Aligned(View):
    """Shows its own stretch of time, even where a result has ended or not yet begun."""

    span: tuple[float, float]

    def window(self, result: Result, pixels_each: int = 1) -> Window:
        return self.within(self.span, pixels_each)


def span(results: Sequence[Result]) -> tuple[float, float]:
    starts, ends = zip(*map(extent, results), strict=True)
    return min(starts), max(ends)


def _aligned(runs: Named, view: View) -> Aligned:
    return Aligned(**view.model_dump(), span=span([result for _, result in runs]))


def _name(index: int, name: str, view: View) -> str:
    return f"{ascii_uppercase[index]}: {style.label(name, 18 if view.narrow else 44)}"


def schedule(runs: Named, view: View, index: int) -> Figure:
    return gantt.gantt(runs[index][1], _aligned(runs, view))


def power(runs: Named, view: View) -> Figure:
    figure = _overlaid(runs, view, "power", "total_w", units.power)
    top = _highest(figure) * 1.06
    ticks = np.arange(0, top, style.round_step(top / 6)).tolist()
    figure["layout"]["yaxis"] |= {
        "range": [0, top],
        "tickvals": ticks,
        "ticktext": list(map(units.power, ticks)),
    }
    return figure


def queue(runs: Named, view: View) -> Figure:
    figure = _overlaid(runs, view, "usage", "waiting", lambda jobs: f"{jobs:,.1f}".removesuffix(".0"))
    top = _highest(figure)
    figure["layout"]["yaxis"] |= {"dtick": style.round_step(max(1, top / 5)), "tickformat": ",d"}
    return figure


def _highest(figure: Figure) -> float:
    return float(np.nanmax([1, *(height for trace in figure["data"] for height in trace["y"])]))


def _overlaid(runs: Named, view: View, table: str, column: str, show: Callable[[float], str]) -> Figure:
    window = _aligned(runs, view).window(runs[0][1], 2)
    traces, readings = [], []
    for index, (name, result) in enumerate(runs):
        times, values = (getattr(result, table)[key].to_numpy().astype(float) for key in ("time_s", column))
        edges, steps, peak = series.reduced(times, values, window)
        shown = _name(index, name, view) + " (mean)" * (peak is not None)
        # The first is the widest, so that it still shows where another lies on it.
        width = 1.2 if peak is not None else 1.5 if index else 2.5
        trace = series.line(shown, edges, steps, style.SERIES[index], width, dash=_DASHES[index])
        # A site does not draw 0 W once its run is over: the line just stops, after its last step.
        within = (edges[1:] > times[0]) & (edges[:-1] < times[-1])
        heights = np.where(
            np.append(within, False), np.append(steps, 0), np.append(np.nan, np.where(within, steps, np.nan))
        )
        traces.append(trace | {"y": heights.round(3).tolist()})
        readings.append((shown, series.resampled(edges, np.where(within, steps, np.nan), window), show))
    unseen = series.hover(window, readings) | {"y": [0] * window.pixels}
    return series.chart(view, window, 190, [*traces, unseen])


def waits(runs: Named, view: View) -> Figure:
    """Shares are of all counted jobs, so the line of a run that rejects some stops short of 100%."""
    counted = [result.jobs.select(pl.col("wait_s").filter("counted")).to_series() for _, result in runs]
    every = [np.sort(one.drop_nulls().to_numpy()) for one in counted]
    positive = np.concatenate([one[one > 0] for one in every])
    low = max((tick for tick in _WAIT_TICKS if tick < positive.min(initial=601)), default=1)
    high = float(positive.max(initial=10 * low)) * 1.3
    traces = []
    for index, ((name, _), sorted_waits) in enumerate(zip(runs, every, strict=True)):
        times = np.unique(np.append(sorted_waits.clip(low), [low, high]))
        if len(times) > _MOST_STEPS:
            times = np.geomspace(low, high, _MOST_STEPS)
        shares = 100 * np.searchsorted(sorted_waits, times, "right") / max(1, len(counted[index]))
        shown = _name(index, name, view)
        trace = series.line(
            shown, times, shares[:-1], style.SERIES[index], 1.5 if index else 2.5, dash=_DASHES[index]
        )
        texts = [
            f"{shown}<br>{share:.1f}% started within {units.duration(time)}"
            for time, share in zip(times.tolist(), shares.tolist(), strict=True)
        ]
        traces.append(trace | {"y": shares.tolist(), "hovertext": texts, "hoverinfo": "text"})
    ticks = [tick for tick in _WAIT_TICKS if low <= tick <= high]
    ticks = ticks[:: math.ceil(len(ticks) * 64 / (view.width - sum(view.margins)))]
    xaxis = style.axis(
        view,
        type="log",
        range=[math.log10(low), math.log10(high)],
        tickvals=ticks,
        ticktext=list(map(units.duration, ticks)),
        ticklabelstandoff=6,
        title={"text": "Wait", "standoff": 8},
    )
    yaxis = style.axis(view, range=[0, 103], dtick=25, ticksuffix="%", ticklabelstandoff=4)
    left, right = view.margins
    margin = {"l": left, "r": right, "t": 28, "b": 52}
    height = 260 + style.legend_height(view, traces)
    return {"data": traces, "layout": style.layout(view, height, xaxis=xaxis, yaxis=yaxis, margin=margin)}
