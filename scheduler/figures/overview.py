"""A small schedule above its power, as one figure: Plotly's cost is mostly for each figure and legend."""

from scheduler.energy.window import Window
from scheduler.figures import gantt, power, style
from scheduler.figures.style import Figure, Trace
from scheduler.figures.view import View
from scheduler.model.result import Result

MOST_BARS = 300  # More take the browser longer than the simulation does, so they become an image.
SCHEDULE_HEIGHT, POWER_HEIGHT = 180, 90
GAP = 16


def overview(result: Result, view: View) -> Figure:
    """Over the view's window, which may reach past the run."""
    upper = gantt.gantt(result, view, MOST_BARS, SCHEDULE_HEIGHT)
    if not result.summary["makespan_s"]:  # No job ran, so no power was counted.
        return upper
    lower = power.power(result, view)
    (above, schedule), (between, draw) = (_with_legend(view, figure["data"]) for figure in (upper, lower))
    height = SCHEDULE_HEIGHT + between + POWER_HEIGHT
    watts = lower["layout"]["yaxis"] | {"domain": [0, POWER_HEIGHT / height]}
    watts |= {key: watts[key][::2] for key in watts.keys() & {"tickvals", "ticktext"}}
    rows = upper["layout"]["yaxis"] | {"domain": [1 - SCHEDULE_HEIGHT / height, 1], "fixedrange": True}
    window = view.window(result)
    if view.start is not None and view.end is not None and view.start < view.end:
        window = Window(view.start, view.end, window.pixels)
    layout = style.time_layout(view, window, above + height + 28, yaxis=rows, yaxis2=watts, barmode="overlay")
    layout["margin"]["t"] = above
    layout["xaxis"] |= {"anchor": "y2", "fixedrange": True}
    layout["legend2"] = layout["legend"] | {"y": POWER_HEIGHT / height}
    layout["showlegend"] = max(above, between) > GAP
    return {
        "data": schedule + [trace | {"yaxis": "y2", "legend": "legend2"} for trace in draw],
        "layout": layout,
    }


def _with_legend(view: View, traces: list[Trace]) -> tuple[int, list[Trace]]:
    """The room that it takes, and the traces. A legend of one entry tells nothing apart, so it is hidden."""
    if sum(trace.get("showlegend", True) for trace in traces) > 1:
        return style.legend_height(view, traces) + GAP // 2, traces
    return GAP, [trace | {"showlegend": False} for trace in traces]
