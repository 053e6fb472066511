"""A small schedule above its power, as one figure: Plotly's cost is mostly for each figure and legend."""

from scheduler.energy.window import Window
from scheduler.figures import gantt, power, style
from scheduler.figures.style import Figure, Trace
from scheduler.figures.view import View
from scheduler.model.result import Result

MOST_BARS = 300  # More take the browser longer than the simulation does, so they become an image.
SCHEDULE_HEIGHT, GAP, POWER_HEIGHT, AXIS_HEIGHT = 180, 16, 90, 28
HEIGHT = SCHEDULE_HEIGHT + GAP + POWER_HEIGHT


def overview(result: Result, view: View) -> Figure:
    """Over the view's window, which may reach past the run."""
    upper = gantt.gantt(result, view, MOST_BARS, SCHEDULE_HEIGHT)
    if not result.summary["makespan_s"]:  # No job ran, so no power was counted.
        return upper
    lower = power.power(result, view)
    (above, schedule), (below, draw) = (_with_legend(view, figure["data"]) for figure in (upper, lower))
    rows = upper["layout"]["yaxis"] | {"domain": [1 - SCHEDULE_HEIGHT / HEIGHT, 1], "fixedrange": True}
    watts = lower["layout"]["yaxis"] | {"domain": [0, POWER_HEIGHT / HEIGHT]}
    watts |= {key: watts[key][::2] for key in watts.keys() & {"tickvals", "ticktext"}}
    window = view.window(result)
    if view.start is not None and view.end is not None and view.start < view.end:
        window = Window(view.start, view.end, window.pixels)
    margin = {"t": GAP + above, "b": AXIS_HEIGHT + below}
    layout = style.time_layout(view, window, HEIGHT + sum(margin.values()), yaxis=rows, yaxis2=watts)
    layout |= {"barmode": "overlay", "showlegend": bool(above or below)}
    layout["margin"] |= margin
    layout["xaxis"] |= {"anchor": "y2", "fixedrange": True}
    layout["legend2"] = layout["legend"] | {"y": -AXIS_HEIGHT / HEIGHT, "yanchor": "top"}
    draw = [trace | {"yaxis": "y2", "legend": "legend2"} for trace in draw]
    return {"data": schedule + draw, "layout": layout}


def _with_legend(view: View, traces: list[Trace]) -> tuple[int, list[Trace]]:
    """The room that it takes, and the traces. A legend of one entry tells nothing apart, so it is hidden."""
    if len(style.in_legend(traces)) > 1:
        return style.legend_height(view, traces), traces
    return 0, [trace | {"showlegend": False} for trace in traces]
