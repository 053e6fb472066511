"""Several results over one time axis, and their waits side by side."""

from collections.abc import Callable, Sequence
from string import ascii_uppercase

import numpy as np
import polars as pl

from scheduler.analysis.metrics import WAIT
from scheduler.energy.window import Window
from scheduler.figures import gantt, series, style
from scheduler.figures.boxes import Sample
from scheduler.figures.style import Figure
from scheduler.figures.view import View, extent
from scheduler.figures.waits import Waits, started_within
from scheduler.model import units
from scheduler.model.result import Result

Named = Sequence[tuple[str, Result]]
_DASHES = ("solid", "solid", "solid", "dash", "dash", "dash")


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
    figure["layout"]["yaxis"] |= series.watts_axis(_highest(figure))
    return figure


def queue(runs: Named, view: View) -> Figure:
    figure = _overlaid(runs, view, "usage", "waiting", series.jobs)
    figure["layout"]["yaxis"] |= series.jobs_axis(_highest(figure))
    return figure


def _highest(figure: Figure) -> float:
    return float(np.nanmax([1, *(height for trace in figure["data"] for height in trace["y"])]))


def _overlaid(runs: Named, view: View, table: str, column: str, show: Callable[[float], str]) -> Figure:
    window = _aligned(runs, view).window(runs[0][1], 2)
    traces, readings = [], []
    for index, (name, result) in enumerate(runs):
        times, values = (getattr(result, table)[key].to_numpy() for key in ("time_s", column))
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


def samples(names: Sequence[str], jobs: Sequence[pl.DataFrame], view: View) -> list[Sample]:
    """Each run's jobs, under its letter and in its colour."""
    return [
        Sample(own, _name(index, name, view), style.SERIES[index])
        for index, (name, own) in enumerate(zip(names, jobs, strict=True))
    ]


def waits(runs: Sequence[Sample], view: View) -> Figure:
    lines = [
        Waits(name, jobs.select(WAIT).to_series(), colour, 1.5 if index else 2.5, _DASHES[index])
        for index, (jobs, name, colour) in enumerate(runs)
    ]
    return started_within(view, lines)
