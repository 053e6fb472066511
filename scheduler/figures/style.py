"""Colours, labels and the layout that all figures share."""

import html
import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from PIL import ImageColor

from scheduler.energy.window import Window
from scheduler.figures.names import shortened
from scheduler.figures.view import View
from scheduler.model.calendar import STEPS, Calendar

Figure = dict[str, Any]
Trace = dict[str, Any]

FONT = 'system-ui, -apple-system, "Segoe UI", Roboto, sans-serif'
CLEAR = "rgba(0,0,0,0)"
# After Okabe and Ito, and Tol: these stay apart under the common kinds of colour blindness.
SERIES = ("#3b82c4", "#e69f00", "#1fa484", "#cc79a7", "#7cc4ee", "#d55e00", "#8f7ad6", "#b5b033")
BLUE, ORANGE, GREEN, PINK, SKY, RED = SERIES[:6]
NEUTRAL = "#98a1ad"
_UNITS_MS = (1, 10, 100, 1000, 60_000, 3_600_000)


@dataclass(frozen=True)
class Theme:
    ink: str
    muted: str
    faint: str
    grid: str
    off: str
    paper: str
    ramp: tuple[str, ...]
    heat: tuple[str, ...]


# From little to much. Lightness alone tells the steps apart.
_BLUES = ("#f0f5fa", "#b4d3ec", "#65a5d6", "#2a6cb0", "#123a70")
_REDS = ("#fdf4dc", "#f8cd7c", "#ee8f43", "#c9472f", "#741a37")
_NIGHT = ("#1e2733", "#234a75", "#3377b8", "#6fb0e3", "#c9e4f8")
_EMBERS = ("#272036", "#69295b", "#bc443f", "#ee8f43", "#fbe3a0")
LIGHT = Theme("#1c2430", "#586271", "#cfd5dd", "#e8ebef", "#dfe3e9", "#ffffff", _BLUES, _REDS)
DARK = Theme("#e7ebf0", "#a3adbb", "#454e5b", "#2b323c", "#323a46", "#171c25", _NIGHT, _EMBERS)


def theme(view: View) -> Theme:
    return DARK if view.dark else LIGHT


def label(text: str, longest: int = 40) -> str:
    """A user's text, shortened and made safe: Plotly reads some HTML in labels, and %{...} in templates."""
    short = text if len(text) <= longest else text[: longest - 1] + "…"
    return html.escape(short, quote=False).replace("%{", "&#37;{")


@cache
def ink_on(colour: str) -> str:
    """For text on a fill of this colour."""
    return "#ffffff" if ImageColor.getcolor(colour, "L") in range(130) else "#0b1016"


def moment(seconds: float, resolution: float = 0.001, calendar: Calendar | None = None) -> str:
    """A time on the workload's clock, as exact as `resolution` seconds: `2 d 3 h 15 min`, or its date."""
    if calendar and calendar.covers(seconds):
        return calendar.moment(seconds, resolution)
    unit_ms = _UNITS_MS[bisect_right(_UNITS_MS, resolution * 1000, 1) - 1]
    rest = round(seconds * 1000 / unit_ms) * unit_ms
    text = ""
    for name, size in (("d", 86_400_000), ("h", 3_600_000), ("min", 60_000)):
        if rest >= size or (text and rest):
            text += f"{rest // size:,} {name} "
            rest %= size
    return f"{text}{rest / 1000:g} s" if rest else text[:-1] or "0"


def period(window: Window) -> str:
    ends = (window.start_s, window.end_s)
    return " to ".join(moment(time, (window.end_s - window.start_s) / 50, window.calendar) for time in ends)


def clock(seconds: float, calendar: Calendar | None = None) -> str:
    """A job's own time: to the second, once past the first minute."""
    return moment(seconds, 1 if seconds >= 60 else 0.01, calendar)


def round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, 20... (or their tenths) that is at least this."""
    decade = 10.0 ** math.floor(math.log10(least))
    return next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least)


def time_ticks(window: Window) -> list[float]:
    """Round times, as many as leave room for their labels."""
    steps = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30]
    steps += [60 * n for n in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)]
    steps += [86_400 * factor * 10**power for power in range(10) for factor in (1, 2, 5)]
    for step in steps:
        room = step / (window.end_s - window.start_s) * window.pixels
        if room < 56:
            continue
        ticks = [
            n * step for n in range(math.ceil(window.start_s / step), math.floor(window.end_s / step) + 1)
        ]
        if all(6.5 * len(moment(tick)) + 18 <= room for tick in ticks):
            return ticks
    return []


def _labelled_ticks(window: Window) -> list[tuple[float, str]]:
    if not window.calendar:
        return [(tick, moment(tick)) for tick in time_ticks(window)]
    least = 76 * (window.end_s - window.start_s) / window.pixels
    step = next((step for step in STEPS if step >= least), STEPS[-1])
    return window.calendar.ticks(window.start_s, window.end_s, step)


def axis(view: View, **settings: Any) -> dict[str, Any]:
    return {"gridcolor": theme(view).grid, "zeroline": False, "fixedrange": True, **settings}


def layout(view: View, height: int, **settings: Any) -> dict[str, Any]:
    colours = theme(view)
    return {
        "height": height,
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "font": {"family": FONT, "size": 11 if view.narrow else 12, "color": colours.muted},
        "hoverlabel": {
            "bgcolor": colours.paper,
            "bordercolor": colours.faint,
            "font": {"family": FONT, "color": colours.ink},
            "align": "left",
        },
        "legend": {
            "orientation": "h",
            "traceorder": "normal",
            "x": 0,
            "y": 1.01,
            "yanchor": "bottom",
            "maxheight": 0.5,
            "itemclick": False,
            "itemdoubleclick": False,
        },
        **settings,
    }


def time_layout(view: View, window: Window, height: int, **settings: Any) -> dict[str, Any]:
    """A layout over the shared time axis."""
    left, right = view.margins
    pixels = view.width - left - right
    ticks = _labelled_ticks(replace(window, pixels=pixels))
    if ticks:  # Half of the last label may lie past the figure's edge.
        last, text = ticks[-1]
        room = right + (window.end_s - last) / (window.end_s - window.start_s) * pixels
        ticks = ticks if 3.5 * max(map(len, text.split("<br>"))) <= room else ticks[:-1]
    xaxis = axis(
        view,
        range=[window.start_s, window.end_s],
        fixedrange=False,
        tickvals=[tick for tick, _ in ticks],
        ticktext=[text for _, text in ticks],
        tickangle=0,
        ticklabeloverflow="allow",  # They fit, and Plotly would lay the page out again to measure each.
        ticks="outside",
        tickcolor=theme(view).faint,
        linecolor=theme(view).faint,
        showline=True,
        showspikes=settings.get("hovermode") == "x",
        spikemode="across",
        spikethickness=1,
        spikedash="dot",
        spikecolor=theme(view).muted,
    )
    second_line = 14 * bool(window.calendar)
    margin = {"l": left, "r": right, "t": 28, "b": 28 + second_line}
    made = layout(
        view, height + second_line, **{"xaxis": xaxis, "margin": margin, "hovermode": "closest", **settings}
    )
    if view.narrow:
        # Starting over the labels leaves room for two columns.
        made["legend"] |= {"x": (12 - left) / pixels, "xanchor": "left"}
    return made


def under_legend(
    view: View, window: Window, height: int, traces: list[Trace], **settings: Any
) -> dict[str, Any]:
    """A time layout whose plot has this height. Given too little margin, Plotly would lay it out twice."""
    top = legend_height(view, traces) + 18
    made = time_layout(view, window, top + height + 28, showlegend=True, **settings)
    made["margin"]["t"] = top
    return made


def row_axis(view: View, first: int, end: int, height: int, name: Callable[[int], str]) -> dict[str, Any]:
    """Rows from the top down, row n lying between n and n + 1, with as many names as there is room for."""
    step = int(round_step(max(1, (end - first) * (15 if end - first <= 48 else 28) / height)))
    rows = range(math.ceil(first / step) * step, end, step)
    return axis(
        view,
        range=[end, first],
        showgrid=False,
        ticks="",
        tickvals=[row + 0.5 for row in rows],
        ticktext=list(map(label, shortened(list(map(name, rows)), 11 if view.narrow else 14))),
        ticklabelstandoff=4,
    )


def in_legend(traces: list[Trace]) -> list[Trace]:
    """An image has no name, and no entry."""
    return [trace for trace in traces if trace.get("showlegend", "name" in trace)]


def legend_height(view: View, traces: list[Trace]) -> int:
    """About what the legend takes above the plot. When it wraps, Plotly gives each entry the same width."""
    widths = [46 + (5.8 if view.narrow else 6.5) * len(trace["name"]) for trace in in_legend(traces)]
    room = view.width - (view.margins[1] if view.narrow else sum(view.margins))
    lines = 1 if sum(widths) <= room else math.ceil(len(widths) / max(1, room // max(widths)))
    return 10 + 19 * lines
