"""The Gantt chart at one instant: what is to come lies under a veil, with the reservations as they stood."""

from typing import Any

import polars as pl

from scheduler.analysis.narration import job_name
from scheduler.analysis.playback import SECOND, Moment, Playback
from scheduler.figures import style
from scheduler.figures.bars import outline
from scheduler.figures.blocks import visible
from scheduler.figures.canvas import Canvas
from scheduler.figures.gantt import MOST_BARS, gantt
from scheduler.figures.memo import per_result
from scheduler.figures.style import Figure
from scheduler.figures.view import View
from scheduler.model.result import Result

TALLEST = 280  # Pixels. The sentences and the queue have to fit the screen too.
MOST_RESERVATIONS = 6
MOST_BOXES = 8  # Of one reservation.
LINE = 15  # Pixels between the reservations' names.


@per_result
def playback(result: Result) -> Playback:
    return Playback(result)


def at_instant(result: Result, view: View, moment: Moment, span: tuple[float, float]) -> Figure:
    """`span` is that of the time axis, which two runs share though one of them ends sooner."""
    view = view.model_copy(update={"start": span[0], "end": span[1]})
    figure, canvas = gantt(result, view, tallest=TALLEST), Canvas.of(result, view, TALLEST)
    theme, now = style.theme(view), moment.time / SECOND
    blocks = visible(result, view, 0, moment.playback.backfilled).filter(pl.col("x0") <= now)
    marked = outline(canvas, blocks.sort("x0").tail(MOST_BARS).with_columns(shade=0), "Backfilled", theme.ink)
    shapes = [
        _box(now, max(now, span[1]), 0, 1, "paper", fillcolor=theme.paper, opacity=0.8, line={"width": 0}),
        _line(now, {"color": style.RED, "width": 2}),
    ]
    names, dashed = [], {"color": theme.ink, "width": 1.5, "dash": "dot"}
    for number, job in enumerate(moment.reserved(moment.waiting)[:MOST_RESERVATIONS]):
        plan = moment.plan(job)
        if plan is None or (start := plan.start / SECOND) > span[1]:
            break
        end = min(plan.end / SECOND, span[1])
        shapes.append(_line(start, dashed))
        shapes += [_box(start, end, first, last, "y", line=dashed) for first, last in plan.nodes[:MOST_BOXES]]
        names.append(
            {
                "text": f"{style.label(job_name(result, job), 20)} reserved",
                "x": start,
                "xanchor": "left" if start < span[0] + 0.75 * (span[1] - span[0]) else "right",
                "y": 1,
                "yref": "paper",
                "yanchor": "top",
                "yshift": -LINE * number,
                "showarrow": False,
                "bgcolor": theme.paper,
                "borderpad": 0,
                "font": {"color": theme.ink, "size": 11},
            }
        )
    axis = style.time_layout(view, view.within(span), 0)["xaxis"] | {"fixedrange": True}
    # Jobs' captions are light or dark to suit their bars, so under the veil they need saying again.
    ahead = [
        {"text": text, "x": x, "y": y, "showarrow": False, "font": {"color": theme.muted, "size": 11}}
        for trace in figure["data"]
        if trace.get("mode") == "text"
        for text, x, y in zip(trace["text"], trace["x"], trace["y"], strict=True)
        if x > now
    ]
    traces = [
        trace | {"text": [text * (x <= now) for text, x in zip(trace["text"], trace["x"], strict=True)]}
        if trace.get("mode") == "text"
        else trace
        for trace in figure["data"]
    ]
    layout = figure["layout"] | {"xaxis": axis, "shapes": shapes, "annotations": ahead + names}
    layout["yaxis"] = layout["yaxis"] | {"fixedrange": True}
    return {"data": [*traces, marked | {"showlegend": bool(len(blocks))}], "layout": layout}


def _box(start: float, end: float, low: float, high: float, rows: str, **looks: Any) -> dict[str, Any]:
    return {"type": "rect", "x0": start, "x1": end, "y0": low, "y1": high, "yref": rows, **looks}


def _line(time: float, line: dict[str, Any]) -> dict[str, Any]:
    return _box(time, time, 0, 1, "paper", line=line) | {"type": "line"}
