"""The schedule: who ran where, or who waited and ran when."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from scheduler.analysis import waiting
from scheduler.energy.window import Window
from scheduler.figures import coverage, style
from scheduler.figures.blocks import Mark, job_rows, visible
from scheduler.figures.colouring import Colouring, colouring
from scheduler.figures.marks import IN_JOB_COLOUR, NAMES, SIGNS, hover_texts, look
from scheduler.figures.places import find_job
from scheduler.figures.style import Figure, Trace
from scheduler.figures.view import View
from scheduler.model.result import Result

MOST_BARS = 3000
MOST_SIGNS = 300
MOST_EXPLAINED = 30  # Intervals of a wait whose jobs are lit.
IN_THE_WAY = "#e5484d"
TALLEST = 400  # Pixels, when the rows are nodes.
FEW_ROWS = 48  # Up to here every row can be told apart, and a drag zooms in time only.
_IS_RUN = pl.col("mark").is_between(min(IN_JOB_COLOUR).value, max(IN_JOB_COLOUR).value)


@dataclass(frozen=True)
class _Canvas:
    window: Window
    first: int
    end: int
    jobs: pl.Series | None  # Each row's job, when the rows are jobs.
    tallest: int = TALLEST

    @classmethod
    def of(cls, result: Result, view: View) -> "_Canvas":
        window = view.window(result)
        if view.rows == "node":
            return cls(window, *view.nodes(result), None)
        jobs = job_rows(result, window)
        return cls(window, 0, max(1, len(jobs)), jobs)

    @property
    def rows(self) -> int:
        return self.end - self.first

    @property
    def height(self) -> int:
        if self.jobs is None:
            return min(max(56 * self.rows, 160), self.tallest)
        return min(max(24 * self.rows, 160), 560)

    @property
    def pixel(self) -> tuple[float, float]:
        """In seconds and in rows."""
        return (self.window.end_s - self.window.start_s) / self.window.pixels, self.rows / self.height


def gantt(result: Result, view: View, most_bars: int = MOST_BARS, tallest: int = TALLEST) -> Figure:
    canvas = replace(_Canvas.of(result, view), tallest=tallest)
    blocks = visible(result, view, most_bars)
    colours = colouring(result, view.colour)
    shades = pl.Series(colours.of_job[blocks["job"].fill_null(0).to_numpy()])
    blocks = blocks.with_columns(shade=_IS_RUN.cast(pl.UInt8) * shades)
    as_bars = len(blocks) <= most_bars
    if as_bars:
        traces = _bars(result, view, canvas, blocks, colours)
    else:
        traces = [_image(view, canvas, blocks, colours)]
        # A trigger covers no area, so the image cannot show it.
        if len(fired := blocks.filter(mark=Mark.TRIGGER.value)):
            traces += _bars(result, view, canvas, fired.gather_every(len(fired) // MOST_BARS + 1), colours)
    legend = _legend(view, blocks, colours, as_bars)
    if (selected := find_job(result, view.job)) is not None:
        rivals = {
            row for part in waiting.explain(result, selected, MOST_EXPLAINED) for row in part.in_the_way
        }
        own, lit = (blocks.filter(pl.col("job").is_in(rows)).head(MOST_BARS) for rows in ([selected], rivals))
        if len(own) or len(lit):
            traces = [trace | {"opacity": 0.3} for trace in traces]
            traces += _bars(result, view, canvas, pl.concat([lit, own]), colours)
            if len(lit):
                legend.append(_outline(canvas, lit, "In the way", IN_THE_WAY) | {"showlegend": True})
            legend.append(_outline(canvas, own, "Selected", style.theme(view).ink))
    return {"data": traces + legend, "layout": _layout(result, view, canvas, legend, as_bars)}


def job_at(result: Result, view: View, time_s: float, row: float) -> int | None:
    """The job at that point of the chart, or of the nearest within three pixels."""
    canvas = _Canvas.of(result, view)
    if canvas.jobs is not None:
        blocks = visible(result, view, 0)
    else:
        reach = 3 * canvas.pixel[0]
        blocks = visible(result, view.model_copy(update={"start": time_s - reach, "end": time_s + reach}), 0)
    gaps = [
        pl.max_horizontal(pl.col(low) - at, at - pl.col(high), 0) / size
        for low, high, at, size in zip(("x0", "y0"), ("x1", "y1"), (time_s, row), canvas.pixel, strict=True)
    ]
    near = blocks.with_columns(gap=gaps[0] + gaps[1]).filter(pl.col("gap") <= 3).drop_nulls("job")
    return int(near.sort("gap", "mark")["job"][0]) if len(near) else None


def _clipped(canvas: _Canvas, blocks: pl.DataFrame) -> pl.DataFrame:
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
    return {
        "type": "bar",
        "orientation": "h",
        "base": blocks["x0"].round(4).to_list(),
        "x": (blocks["x1"] - blocks["x0"]).round(4).to_list(),
        "y": ((blocks["y0"] + blocks["y1"]) / 2).round(4).to_list(),
        "width": (blocks["y1"] - blocks["y0"]).round(4).to_list(),
        "showlegend": False,
    }


def _bars(
    result: Result, view: View, canvas: _Canvas, blocks: pl.DataFrame, colours: Colouring
) -> list[Trace]:
    theme = style.theme(view)
    blocks = _joined(blocks)
    blocks = blocks.with_columns(
        text=pl.Series(hover_texts(result, blocks), dtype=pl.String),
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
        roomy = ((part["wide"] > 4) & (part["high"] > 4)).to_list()
        if mark not in (Mark.SLOWED, Mark.UNUSED):
            outlines = [theme.paper if large else looks.colour for large in roomy]
            trace["marker"]["line"] = {"color": outlines, "width": [1 if large else 0.4 for large in roomy]}
        traces.append(trace)
        if mark in SIGNS and (len(part) <= MOST_SIGNS or mark in (Mark.REFUSED, Mark.TRIGGER)):
            middles = {"x": ((part["x0"] + part["x1"]) / 2).to_list(), "y": trace["y"]}
            signs.append(_sign(view, mark) | pointer | middles | {"showlegend": False})
    return traces + ([_captions(blocks)] if canvas.jobs is None else []) + signs


def _captions(blocks: pl.DataFrame) -> Trace:
    """Each job's id on its bars, where it fits."""
    fits = (pl.col("high") >= 14) & (pl.col("wide") >= 7 * pl.col("id").str.len_chars() + 10)
    runs = blocks.filter(fits, _IS_RUN)
    return {
        "type": "scatter",
        "mode": "text",
        "x": ((runs["x0"] + runs["x1"]) / 2).to_list(),
        "y": ((runs["y0"] + runs["y1"]) / 2).to_list(),
        "text": [style.label(job) for job in runs["id"]],
        "textfont": {"size": 11, "color": "#0b1016"},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _sign(view: View, mark: Mark) -> Trace:
    theme = style.theme(view)
    marker = {
        "symbol": SIGNS[mark],
        "size": 9,
        "color": look(mark, theme).colour,
        "line": {"color": theme.paper, "width": 1},
    }
    return {"type": "scatter", "mode": "markers", "name": NAMES[mark], "marker": marker}


def _image(view: View, canvas: _Canvas, blocks: pl.DataFrame, colours: Colouring) -> Trace:
    theme, (seconds, rows), window = style.theme(view), canvas.pixel, canvas.window
    others = [Mark(number) for number in blocks["mark"].unique() if number not in IN_JOB_COLOUR]
    paints = colours.colours + [look(mark, theme).colour for mark in others]
    offsets = np.zeros(len(Mark), np.uint8)
    offsets[others] = np.arange(len(colours.colours), len(paints))
    pixels = blocks.select(
        ((pl.col("x0", "x1") - window.start_s) / seconds), (pl.col("y0", "y1") - canvas.first) / rows
    )
    x0, x1, y0, y1 = (column.to_numpy() for column in pixels)
    paint = offsets[blocks["mark"].to_numpy()] + blocks["shade"].to_numpy()
    covered = coverage.coverage(x0, x1, y0, y1, paint, (window.pixels, canvas.height, len(paints)))
    return {
        "type": "image",
        "source": coverage.png(covered, paints, 0.25 if canvas.jobs is None else 0.9),
        "x0": window.start_s + seconds / 2,
        "dx": seconds,
        "y0": canvas.first + rows / 2,
        "dy": rows,
        "hoverinfo": "skip",
    }


def _outline(canvas: _Canvas, blocks: pl.DataFrame, name: str, colour: str) -> Trace:
    """It shows even a job that is thinner than a pixel."""
    marker = {"color": style.CLEAR, "line": {"color": colour, "width": 2}}
    outline = _rectangles(_clipped(canvas, _joined(blocks.filter(_IS_RUN))))
    return outline | {"name": name, "marker": marker, "hoverinfo": "skip"}


def _legend(view: View, blocks: pl.DataFrame, colours: Colouring, as_bars: bool) -> list[Trace]:
    """Empty traces that name just what is in the picture."""
    theme = style.theme(view)
    entries: list[Trace] = [
        {"type": "bar", "name": colours.names[shade], "marker": {"color": colours.colours[shade]}}
        for shade in blocks.select(pl.col("shade").filter(_IS_RUN).unique().sort()).to_series()
    ]
    for mark in map(Mark, blocks["mark"].unique().sort()):
        looks = look(mark, theme)
        if mark == Mark.RUN or (mark in IN_JOB_COLOUR and not as_bars) or NAMES[mark] in colours.names:
            continue
        if (as_bars and mark in SIGNS) or mark == Mark.TRIGGER:
            entries.append(_sign(view, mark))
            continue
        if mark == Mark.SLOWED and as_bars:
            looks = replace(looks, colour=style.NEUTRAL, hollow=False)
        marker = looks.marker(theme.faint, 1) if as_bars else {"color": looks.colour}
        entries.append({"type": "bar", "name": NAMES[mark], "marker": marker})
    return [entry | {"x": [None], "y": [None], "showlegend": True} for entry in entries]


def _layout(
    result: Result, view: View, canvas: _Canvas, legend: list[Trace], as_bars: bool
) -> dict[str, Any]:
    def name(row: int) -> str:
        if canvas.jobs is None:
            return result.inventory.names[row]
        return str(result.jobs["job_id"][canvas.jobs[row]]) if len(canvas.jobs) else ""

    yaxis = style.row_axis(view, canvas.first, canvas.end, canvas.height, name)
    # An image would otherwise insist on square pixels.
    yaxis |= {"scaleanchor": False, "fixedrange": canvas.jobs is not None or canvas.rows <= FEW_ROWS}
    if canvas.jobs is None and canvas.rows <= FEW_ROWS:
        lines = list(range(canvas.first, canvas.end + 1))
        yaxis["minor"] = {"tickvals": lines, "showgrid": True, "gridcolor": style.theme(view).grid}
    height = canvas.height + 28 + style.legend_height(view, legend)
    meta = {"drawn": "bars" if as_bars else "image", "period": style.period(canvas.window)}
    return style.time_layout(
        view,
        canvas.window,
        height,
        yaxis=yaxis,
        barmode="overlay",
        showlegend=True,
        clickanywhere=True,
        meta=meta,
    )
