"""How close a run comes to the waits that its log records: the figures, and a verdict in words."""

from math import floor, inf, isnan, log
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from scheduler.analysis.recorded import COMPARED
from scheduler.model.units import counted, duration

Figures = dict[str, Any]
# By the most that the two means may differ, as a ratio, and the least correlation. Two real runs of one
# workload under Slurm differ about as much as the first allows.
_GRADES = {"close": (1.25, 0.7), "rough": (2.0, 0.4)}
_NO_WAIT_S = 30  # A backfill interval. Mean waits below it say little.
_MOST_LOST = 0.01  # Of the jobs that ran in the log, and not here.
_MOST_PARTITIONS = 50
TITLES = {"close": "Close to the log", "rough": "Roughly like the log", "far": "Far from the log"}
_MEANING = {
    "close": "",
    "rough": " Trust the direction of a what-if more than its size.",
    "far": " A what-if is no guide until the two agree.",
}


def fidelity(jobs: pl.DataFrame) -> Figures | None:
    """None if the log records no waits, or only waits of 0, which is how logs without them are written."""
    jobs = jobs.select("counted", "queue", *COMPARED).filter("counted").drop_nulls("recorded_wait_s")
    if not (jobs["recorded_wait_s"] > 0).any() or not jobs["wait_s"].count():
        return None
    queues = jobs.drop_nulls()["queue"].value_counts().sort("count", "queue", descending=[True, False])
    named = queues["queue"].head(_MOST_PARTITIONS if len(queues) > 1 else 0)
    partitions = [{"partition": name} | _figures(jobs.filter(queue=name)) for name in named]
    return _figures(jobs) | {"partitions": partitions}


def _figures(jobs: pl.DataFrame) -> Figures:
    recorded, simulated = (jobs.drop_nulls()[name].to_numpy() for name in ("recorded_wait_s", "wait_s"))
    varies = bool(np.ptp(recorded) and np.ptp(simulated))
    correlation = float(np.corrcoef(recorded, simulated)[0, 1]) if varies else np.nan
    figures: Figures = {
        "jobs": len(recorded),
        "lost": len(jobs) - len(recorded),
        "recorded_s": float(recorded.mean()),
        "simulated_s": float(simulated.mean()),
        "correlation": None if isnan(correlation) else round(correlation, 6),
    }
    # Where one of them is the same for every job, only their distance can tell.
    agreement = correlation if varies else float(np.abs(recorded - simulated).max() < _NO_WAIT_S)
    grades = [
        grade
        for grade, (ratio, least) in _GRADES.items()
        if max(figures["recorded_s"], figures["simulated_s"]) < _NO_WAIT_S
        or (distance(figures) <= log(ratio) and agreement >= least)
        if grade != "close" or figures["lost"] <= _MOST_LOST * len(jobs)
    ]
    return figures | {"verdict": grades[0] if grades else "far"}


def distance(figures: Figures) -> float:
    """Between the two means, as the logarithm of their ratio."""
    low, high = sorted([figures["recorded_s"], figures["simulated_s"]])
    return log(high / low) if low > 0 else inf


def rank(figures: Figures) -> tuple[int, float]:
    """The closest sorts first."""
    return list(TITLES).index(figures["verdict"]), distance(figures) + 1 - (figures["correlation"] or 0)


def shown(correlation: float) -> str:
    """Rounded down, so that one just short of a grade's does not seem to reach it."""
    return f"{floor(correlation * 100 + 1e-3) / 100:.2f}"


class Verdict(NamedTuple):
    grade: str
    title: str
    sentence: str
    partitions: list[Figures]


def verdict(figures: Figures, opening: str = "The") -> Verdict:
    recorded_s, simulated_s, correlation = (figures[n] for n in ("recorded_s", "simulated_s", "correlation"))
    sentence = f"{opening} mean wait is {duration(simulated_s)} for a recorded {duration(recorded_s)}"
    if recorded_s >= _NO_WAIT_S and (change := round(100 * (simulated_s / recorded_s - 1))):
        sentence += f" ({abs(change):,}% {'longer' if change > 0 else 'shorter'})"
    if correlation is not None:
        sentence += f", and job by job the two correlate at {shown(correlation)}"
    sentence += f". {counted(figures['lost'])} that ran in the log did not here" * bool(figures["lost"]) + "."
    grade, partitions = figures["verdict"], figures["partitions"]
    order = list(TITLES)
    worse = [each["partition"] or "(none)" for each in partitions if order.index(each["verdict"]) > 0]
    if worse and len(worse) < len(partitions):
        more = f" and {len(worse) - 3} more" * (len(worse) > 3)
        sentence += f" It is {'less close' if grade == 'close' else 'off'} in {', '.join(worse[:3])}{more}."
    rows = [each | {"correlation": each["correlation"] and shown(each["correlation"])} for each in partitions]
    return Verdict(grade, TITLES[grade], sentence + _MEANING[grade], rows)
