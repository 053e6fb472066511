"""Step series over a window, as traces. Value i holds from edge i to edge i + 1."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import isnan
from typing import Any

import numpy as np

from scheduler.energy.window import Window, peaks
from scheduler.figures import style
from scheduler.figures.style import Figure, Trace
from scheduler.figures.view import Floats, View
from scheduler.model import units

Reading = tuple[str, Floats, Callable[[float], str]]


def reduced(times: Floats, values: Floats, window: Window) -> tuple[Floats, Floats, Floats | None]:
    """Edges and values: the very steps if they fit the pixels, else each pixel's mean, and then its peak."""
    low, high = np.searchsorted(times, window.start_s, "right"), np.searchsorted(times, window.end_s)
    edges = np.concatenate([[window.start_s], times[low:high], [window.end_s]])
    # Nothing is held before a series begins, or once its last row has closed it.
    before, after = np.zeros(int(low == 0)), np.zeros(int(high == len(times)))
    held = np.concatenate([before, values[:-1][max(low - 1, 0) : high], after])
    if len(held) <= window.pixels + 1:
        return edges, held, None
    area = np.zeros(len(edges))  # In place, as there may be millions.
    np.multiply(np.subtract(edges[1:], edges[:-1], out=area[1:]), held, out=area[1:])
    means = np.diff(np.interp(window.edges, edges, area.cumsum(out=area))) / np.diff(window.edges)
    return window.edges, means, peaks(edges[:-1], held, window)


def resampled(edges: Floats, values: Floats, window: Window) -> Floats:
    """The value in the middle of each pixel; NaN outside the edges."""
    return np.concatenate([[np.nan], values, [np.nan]])[np.searchsorted(edges, middles(window), "right")]


def middles(window: Window) -> Floats:
    return (window.edges[:-1] + window.edges[1:]) / 2


@lru_cache(maxsize=64)  # A page's charts share their window.
def moments(window: Window) -> list[str]:
    """Each pixel's time, in words."""
    resolution = (window.end_s - window.start_s) / window.pixels
    return [style.moment(middle, resolution, window.calendar) for middle in middles(window).tolist()]


def line(name: str, edges: Floats, values: Floats, colour: str, width: float = 1.5, **look: str) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": edges.round(4).tolist(),
        "y": np.append(values, values[-1]).astype(float).round(3).tolist(),
        "line": {"shape": "hv", "color": colour, "width": width, **look},
        "hoverinfo": "skip",
    }


def filled(name: str, edges: Floats, values: Floats, colour: str) -> Trace:
    return line(name, edges, values, colour) | {"fill": "tozeroy", "fillcolor": colour + "38"}


def hover(window: Window, readings: Sequence[Reading]) -> Trace:
    """An unseen trace that gives the time and all readings of a pixel in one label, in readable units."""
    text = np.array([f"<b>{time}</b>" for time in moments(window)], object)
    for name, values, show in readings:
        distinct, pixels = np.unique(values, return_inverse=True)
        lines = ["" if isnan(value) else f"<br>{name}: {show(value)}" for value in distinct.tolist()]
        text += np.array(lines, object)[pixels]
    return {
        "type": "scatter",
        "mode": "lines",
        "x": middles(window).round(4).tolist(),
        "y": readings[0][1].astype(float).round(3).tolist(),
        "line": {"color": style.CLEAR},
        "text": text.tolist(),
        "hovertemplate": "%{text}<extra></extra>",
        "showlegend": False,
    }


def chart(view: View, window: Window, height: int, traces: list[Trace], **yaxis: Any) -> Figure:
    yaxis = style.axis(view, **{"rangemode": "tozero", "ticklabelstandoff": 4, "nticks": 6, **yaxis})
    layout = style.under_legend(view, window, height, traces, yaxis=yaxis, hovermode="x")
    layout["meta"] = {"period": style.period(window)}
    return {"data": traces, "layout": layout}


def watts_axis(highest: float) -> dict[str, Any]:
    top = max(highest, 1) * 1.06
    ticks = np.arange(0, top, style.round_step(top / 7)).tolist()
    return {"range": [0, top], "tickvals": ticks, "ticktext": list(map(units.power, ticks))}


def jobs_axis(highest: float) -> dict[str, Any]:
    return {"dtick": style.round_step(max(1, highest / 5)), "tickformat": ",d"}


def jobs(mean: float) -> str:
    return f"{mean:,.1f}".removesuffix(".0")


def heat_map(
    view: View,
    window: Window,
    names: Sequence[str],
    values: Floats,
    unit: str,
    ramp: Sequence[str],
    scale: tuple[float, float | None],
    row_label: Callable[[int], str] | None = None,
) -> Figure:
    """A row for each name, under a colour bar whose scale ends, unless given, at the highest value."""
    height = min(max(16 * len(names), 64), 384)
    trace = {
        "type": "heatmap",
        "x": middles(window).round(4).tolist(),
        "y": [row + 0.5 for row in range(len(names))],
        "z": values.astype(float).round(1).tolist(),
        "text": [moments(window)] * len(names),
        "customdata": [[style.label(name, 60)] * window.pixels for name in names],
        "hovertemplate": f"<b>%{{customdata}}</b><br>%{{text}}: %{{z}} {unit}<extra></extra>",
        "colorscale": [[n / (len(ramp) - 1), colour] for n, colour in enumerate(ramp)],
        "zmin": scale[0],
        "zmax": scale[1] or float(np.nanmax(values, initial=scale[0] + 1)),
        "ygap": int(len(names) <= 48),
        "colorbar": {
            "orientation": "h",
            "x": 0,
            "xanchor": "left",
            "xpad": 0,
            "y": 1 + 14 / height,
            "yanchor": "bottom",
            "ypad": 4,
            "len": 200,
            "lenmode": "pixels",
            "thickness": 8,
            "outlinewidth": 0,
            "nticks": 5,
            "tickangle": 0,
            "ticksuffix": f" {unit}",
        },
    }
    yaxis = style.row_axis(view, 0, len(names), height, row_label or names.__getitem__)
    layout = style.time_layout(view, window, height + 80, yaxis=yaxis)
    layout["margin"]["t"] = 52
    return {"data": [trace], "layout": layout}
