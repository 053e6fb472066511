"""The waits that a log records beside the simulated ones, which shows how far to trust the twin."""

import numpy as np

from scheduler.analysis.recorded import compared
from scheduler.figures import style
from scheduler.figures.style import Figure
from scheduler.figures.view import View
from scheduler.model import units
from scheduler.model.result import Result

POINTS = 200
_TICKS = {1: "1 s", 10: "10 s", 60: "1 min", 600: "10 min", 3600: "1 h", 21_600: "6 h", 86_400: "1 d"}
_TICKS |= {604_800: "7 d", 2_592_000: "30 d"}


def recorded_waits(result: Result, view: View) -> Figure:
    """The share of jobs that had started after each length of wait."""
    jobs = compared(result.jobs)
    recorded, simulated = (np.sort(jobs[name].to_numpy()) for name in ("recorded_wait_s", "wait_s"))
    lengths = np.geomspace(1, 1.1 * max(60, recorded[-1], simulated[-1]), POINTS)
    traces = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": name,
            "x": lengths.tolist(),
            "y": (100 * np.searchsorted(waits, lengths, "right") / len(waits)).tolist(),
            "text": [units.duration(length) for length in lengths],
            "line": {"color": colour, "dash": dash, "width": 2},
            "hovertemplate": f"{name}: %{{y:.1f}}% within %{{text}}<extra></extra>",
        }
        for name, waits, colour, dash in (
            ("Recorded", recorded, style.ORANGE, "dash"),
            ("Simulated", simulated, style.BLUE, "solid"),
        )
    ]
    layout = style.layout(
        view,
        260,
        xaxis=style.axis(
            view,
            type="log",
            ticklabelstandoff=6,
            tickvals=list(_TICKS),
            ticktext=list(_TICKS.values()),
            title={"text": "Wait"},
        ),
        yaxis=style.axis(
            view, range=[0, 103], ticksuffix="%", ticklabelstandoff=8, title={"text": "Jobs started"}
        ),
        margin={"l": 68, "r": 12, "t": 28, "b": 48},
        hovermode="closest",
    )
    return {"data": traces, "layout": layout}
