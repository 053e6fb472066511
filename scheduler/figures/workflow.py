"""Which job waited for which, with the critical path."""

from collections import defaultdict
from graphlib import TopologicalSorter
from statistics import fmean
from typing import Any

import polars as pl

from scheduler.figures import style
from scheduler.figures.style import Figure, Trace
from scheduler.figures.view import View
from scheduler.model import units
from scheduler.model.result import Result

MOST_LINKS = 300
Places = dict[int, tuple[float, float]]


def workflow(result: Result, view: View) -> Figure:
    """Of a larger graph, the critical path and then the first links."""
    links = result.dependencies.sort("critical", descending=True, maintain_order=True).head(MOST_LINKS)
    places = _places(links)
    critical = links.filter("critical")
    on_path = {*critical["job"], *critical["parent"]}
    theme = style.theme(view)
    columns = 1 + max((x for x, _ in places.values()), default=0)
    tallest = 1 + 2 * max((y for _, y in places.values()), default=0)
    traces = [
        _links(links.filter(~pl.col("critical")), places, "Waits for", style.NEUTRAL, 1.2),
        _links(critical, places, "Critical path", style.RED, 2.5),
    ]
    jobs = result.jobs[list(places)]
    # A phone has no room for a long chain from left to right, so there it runs downwards.
    across, down = (tallest, columns) if view.narrow else (columns, tallest)
    letters = int(view.width / across / 8)
    labelled = letters >= 6 and down <= 16
    ran = (jobs["state"] == "done").to_list()
    traces.append(
        {
            "type": "scatter",
            "mode": "markers+text" if labelled else "markers",
            "x": [x for x, _ in places.values()],
            "y": [y for _, y in places.values()],
            "text": [_caption(job, letters) for job in jobs.iter_rows(named=True)],
            "textposition": "bottom center",
            "textfont": {"color": theme.ink, "shadow": f"0 0 3px {theme.paper}, 0 0 3px {theme.paper}"},
            "marker": {
                "size": 16 if labelled else 9,
                "symbol": ["circle" if done else "x" for done in ran],
                "color": [style.RED if job in on_path else style.BLUE for job in places],
                "line": {"color": theme.paper, "width": 1},
            },
            "hovertext": [_caption(job, 60) for job in jobs.iter_rows(named=True)],
            "hoverinfo": "text",
            "customdata": jobs["job_id"].to_list(),
            "showlegend": False,
        }
    )
    along, aside = [-0.5, columns - 0.5], [-tallest / 2, tallest / 2]
    if view.narrow:
        along, aside = aside, along
        traces = [trace | {"x": trace["y"], "y": trace["x"]} for trace in traces]
    aside = [aside[0] + 0.2, aside[1] + 0.2]  # Captions hang under their jobs.
    layout = style.layout(
        view,
        int(min(76 * down, 640)) + 56,
        xaxis=style.axis(view, visible=False, range=along),
        yaxis=style.axis(view, visible=False, range=aside[::-1]),
        margin={"l": 8, "r": 8, "t": 28, "b": 8},
        hovermode="closest",
        showlegend=True,
    )
    return {"data": traces, "layout": layout}


def _places(links: pl.DataFrame) -> Places:
    """A column for each generation; within one, a job lies near its parents, so that few links cross."""
    parents: dict[int, list[int]] = defaultdict(list)
    for job, parent in links.sort("job", "parent").select("job", "parent").iter_rows():
        parents[job].append(parent)
    depth: dict[int, int] = {}
    columns: dict[int, list[int]] = defaultdict(list)
    for job in TopologicalSorter(parents).static_order():
        depth[job] = 1 + max((depth[parent] for parent in parents[job]), default=-1)
        columns[depth[job]].append(job)
    places: Places = {}
    for x, jobs in sorted(columns.items()):
        jobs.sort(key=lambda job: (fmean([places[parent][1] for parent in parents[job]] or [0]), job))
        places |= {job: (x, n - (len(jobs) - 1) / 2) for n, job in enumerate(jobs)}
    return places


def _links(links: pl.DataFrame, places: Places, name: str, colour: str, width: float) -> Trace:
    points: list[tuple[float | None, float | None]] = []
    for parent, job in links.select("parent", "job").iter_rows():
        points += [places[parent], places[job], (None, None)]
    arrows = {"symbol": "arrow", "angleref": "previous", "standoff": 8, "size": [0, 11, 0] * len(links)}
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": name,
        "x": [x for x, _ in points],
        "y": [y for _, y in points],
        "line": {"color": colour, "width": width},
        "marker": arrows | {"color": colour, "opacity": 1, "line": {"width": 0}},
        "hoverinfo": "skip",
    }


def _caption(job: dict[str, Any], letters: int) -> str:
    outcome = units.duration(job["run_s"]) if job["state"] == "done" else job["state"]
    name = job["job_id"] if len(job["job_id"]) <= letters else job["job_id"].rpartition("/")[2]
    return f"<b>{style.label(name, max(letters, 2))}</b><br>{outcome}"
