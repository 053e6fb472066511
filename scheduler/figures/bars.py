"""A Gantt chart's rectangles as Plotly's bars, each with its label for the pointer."""

import polars as pl

from scheduler.figures import style
from scheduler.figures.blocks import Mark
from scheduler.figures.canvas import Canvas
from scheduler.figures.colouring import Colouring
from scheduler.figures.marks import IS_RUN, NAMES, SIGNS, hover_texts, look
from scheduler.figures.style import Trace
from scheduler.figures.view import View
from scheduler.model.result import Result

MOST_SIGNS = 300


def _clipped(canvas: Canvas, blocks: pl.DataFrame) -> pl.DataFrame:
    """Cut just outside the view: a label then stays in sight, and no bar ends at infinity."""
    slack = 2 * canvas.pixel[0]
    return blocks.with_columns(
        pl.col("x0", "x1").clip(canvas.window.start_s - slack, canvas.window.end_s + slack),
        pl.col("y0", "y1").cast(pl.Float64).clip(canvas.first, canvas.end),
    )


def _joined(blocks: pl.DataFrame) -> pl.DataFrame:
    """The pieces of one segment that touch, as one bar."""
    same = ("job", "segment", "mark", "shade", "x0", "x1")
    apart = pl.col("y0").ne_missing(pl.col("y1").shift()).cum_sum()
    pieces = blocks.sort(*same, "y0").group_by(*same, apart.alias("piece"), maintain_order=True)
    return pieces.agg(pl.col("y0").min(), pl.col("y1").max()).drop("piece")


def _rectangles(blocks: pl.DataFrame) -> Trace:
    x0, x1, y0, y1 = (blocks[edge].to_numpy() for edge in ("x0", "x1", "y0", "y1"))
    return {
        "type": "bar",
        "orientation": "h",
        "base": x0.round(4).tolist(),
        "x": (x1 - x0).round(4).tolist(),
        "y": ((y0 + y1) / 2).round(4).tolist(),
        "width": (y1 - y0).round(4).tolist(),
        "showlegend": False,
    }


def bars(result: Result, view: View, canvas: Canvas, blocks: pl.DataFrame, colours: Colouring) -> list[Trace]:
    theme = style.theme(view)
    blocks = _joined(blocks)
    blocks = blocks.with_columns(
        text=pl.Series(hover_texts(result, blocks, canvas.window.calendar), dtype=pl.String),
        id=result.jobs["job_id"].gather(blocks["job"]),
    )
    blocks = _clipped(canvas, blocks).with_columns(
        wide=(pl.col("x1") - pl.col("x0")) / canvas.pixel[0],
        high=(pl.col("y1") - pl.col("y0")) / canvas.pixel[1],
    )
    traces, signs = [], []
    for (number, shade), part in sorted(blocks.partition_by("mark", "shade", as_dict=True).items()):
        mark = Mark(number)
        looks = look(mark, theme, colours.colours[shade])
        pointer = {
            "name": NAMES[mark],
            "hovertext": part["text"].to_list(),
            "customdata": part["id"].to_list(),
            # Under and over a run lie marks of the same or another job, and the run should answer.
            "hoverinfo": "skip" if mark == Mark.UNUSED and canvas.jobs is None else "text",
        }
        trace: Trace = _rectangles(part) | pointer | {"marker": looks.marker(theme.paper, 0)}
        # A gap between neighbours would wipe out a thin bar; an outline of its own colour keeps it in sight.
        roomy = ((part["wide"].to_numpy() > 4) & (part["high"].to_numpy() > 4)).tolist()
        if mark not in (Mark.SLOWED, Mark.UNUSED):
            outlines = [theme.paper if large else looks.colour for large in roomy]
            trace["marker"]["line"] = {"color": outlines, "width": [1 if large else 0.4 for large in roomy]}
        traces.append(trace)
        if mark in SIGNS and (len(part) <= MOST_SIGNS or mark in (Mark.REFUSED, Mark.TRIGGER)):
            middles = {"x": ((part["x0"] + part["x1"]) / 2).to_list(), "y": trace["y"]}
            signs.append(sign(view, mark) | pointer | middles | {"showlegend": False})
    return traces + ([_captions(blocks, colours)] if canvas.jobs is None else []) + signs


def _captions(blocks: pl.DataFrame, colours: Colouring) -> Trace:
    """Each job's id on its bars, where it fits."""
    fits = (pl.col("high") >= 14) & (pl.col("wide") >= 7 * pl.col("id").str.len_chars() + 10)
    runs = blocks.filter(fits, IS_RUN)
    return {
        "type": "scatter",
        "mode": "text",
        "x": ((runs["x0"] + runs["x1"]) / 2).to_list(),
        "y": ((runs["y0"] + runs["y1"]) / 2).to_list(),
        "text": [style.label(job) for job in runs["id"]],
        "textfont": {"size": 11, "color": [style.ink_on(colours.colours[shade]) for shade in runs["shade"]]},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def sign(view: View, mark: Mark) -> Trace:
    theme = style.theme(view)
    marker = {
        "symbol": SIGNS[mark],
        "size": 9,
        "color": look(mark, theme).colour,
        "line": {"color": theme.paper, "width": 1},
    }
    return {"type": "scatter", "mode": "markers", "name": NAMES[mark], "marker": marker}


def outline(canvas: Canvas, blocks: pl.DataFrame, name: str, colour: str) -> Trace:
    """It shows even a job that is thinner than a pixel."""
    marker = {"color": style.CLEAR, "line": {"color": colour, "width": 2}}
    outline = _rectangles(_clipped(canvas, _joined(blocks.filter(IS_RUN))))
    return outline | {"name": name, "marker": marker, "hoverinfo": "skip"}
