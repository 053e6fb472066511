"""The share of jobs that had started after each length of wait."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from scheduler.analysis.recorded import compared
from scheduler.figures import series, style
from scheduler.figures.style import Figure
from scheduler.figures.view import View
from scheduler.model import units
from scheduler.model.result import Result

_TICKS = (1, 3, 10, 30, 60, 180, 600, 1800, *(3600 * hours for hours in (1, 3, 8, 24, 72, 240, 720, 2400)))
_MOST_STEPS = 400


class Waits(NamedTuple):
    name: str  # A safe label.
    seconds: pl.Series  # Null for a job that never started, so its line stops short of 100%.
    colour: str
    width: float
    dash: str


def recorded_waits(result: Result, view: View) -> Figure:
    """The waits that a log records beside the simulated ones, which shows how far to trust the twin."""
    jobs = compared(result.jobs)
    recorded = Waits("Recorded", jobs["recorded_wait_s"], style.ORANGE, 2, "dash")
    return started_within(view, [recorded, Waits("Simulated", jobs["wait_s"], style.BLUE, 2, "solid")])


def log_axis(view: View, low: float, high: float, title: str = "Wait") -> dict[str, Any]:
    """For waits in seconds, with round times as its ticks."""
    ticks = [tick for tick in _TICKS if low <= tick <= high]
    ticks = ticks[:: math.ceil(len(ticks) * 64 / (view.width - sum(view.margins)))]
    return style.axis(
        view,
        type="log",
        range=[math.log10(low), math.log10(high)],
        tickvals=ticks,
        ticktext=list(map(units.duration, ticks)),
        ticklabelstandoff=6,
        title={"text": title, "standoff": 8},
    )


def started_within(view: View, lines: Sequence[Waits]) -> Figure:
    every = [np.sort(line.seconds.drop_nulls().to_numpy()) for line in lines]
    positive = np.concatenate([waits[waits > 0] for waits in every])
    shortest = positive.min(initial=601)
    low = max((tick for tick in _TICKS if tick < shortest), default=1)
    high = float(positive.max(initial=10 * low)) * 1.3
    traces = []
    for line, waits in zip(lines, every, strict=True):
        times = np.unique(np.append(waits.clip(low), [low, high]))
        if len(times) > _MOST_STEPS:
            times = np.geomspace(low, high, _MOST_STEPS)
        shares = 100 * np.searchsorted(waits, times, "right") / max(1, len(line.seconds))
        texts = [
            # Rounded down, so that 94.96% does not pass for 95%.
            f"{line.name}<br>{math.floor(10 * share + 1e-9) / 10:.1f}% started within {units.duration(time)}"
            for time, share in zip(times.tolist(), shares.tolist(), strict=True)
        ]
        trace = series.line(line.name, times, shares[:-1], line.colour, line.width, dash=line.dash)
        traces.append(trace | {"y": shares.tolist(), "hovertext": texts, "hoverinfo": "text"})
    left, right = view.margins
    xaxis = log_axis(view, low, high)
    title = {"text": "Jobs started"}
    yaxis = style.axis(view, range=[0, 103], dtick=25, ticksuffix="%", ticklabelstandoff=4, title=title)
    margin = {"l": left, "r": right, "t": 28, "b": 52}
    height = 260 + style.legend_height(view, traces)
    return {"data": traces, "layout": style.layout(view, height, xaxis=xaxis, yaxis=yaxis, margin=margin)}
