"""What a workload asks for, before any scheduling."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scheduler.energy.window import Window
from scheduler.figures import series, style
from scheduler.figures.style import Figure
from scheduler.figures.view import Floats, View
from scheduler.model import units
from scheduler.model.site import Site
from scheduler.model.workload import Job, Workload

HEIGHT = 210
_RUN_EDGES = (10, 60, 300, 900, 3600, 3 * 3600, 8 * 3600, 86_400)
Counts = dict[str, int]


def begin_s(job: Job) -> float:
    """When it would start on an empty site, its parents apart."""
    return max(job.submit_s, job.earliest_s or 0) if job.start_s is None else job.start_s


def held_s(job: Job) -> float:
    """How long it would run: it is killed at its limit."""
    return min(job.work_s, job.limit_s) if job.limit_s else job.work_s


def offered_load(jobs: Sequence[Job], site: Site) -> float | None:
    """Core-seconds asked for, over those that the site has from the first arrival to the last."""
    return _offered(jobs, [job.cores * held_s(job) for job in jobs], site.cores)


def _offered(jobs: Sequence[Job], work: list[float], capacity: int) -> float | None:
    arrivals = [job.submit_s for job in jobs]
    span_s = max(arrivals, default=0) - min(arrivals, default=0)
    return sum(work) / (capacity * span_s) if span_s and capacity else None


@dataclass(frozen=True)
class Profile:
    facts: dict[str, str]
    histograms: dict[str, Counts]
    figures: dict[str, Figure]


def profile(workload: Workload, site: Site, view: View) -> Profile:
    """Of a workload that has jobs. `view` is as wide as the load's chart."""
    jobs = workload.jobs
    begin, held, work, cores, gpus, submit, limit = np.array(
        [(begin_s(j), held_s(j), j.work_s, j.cores, j.gpus, j.submit_s, j.limit_s or np.nan) for j in jobs]
    ).T
    loads = [
        _offered(jobs, (each * held).tolist(), total)
        for each, total in ((cores, site.cores), (gpus, site.gpus))
    ]
    facts = {
        "Jobs": f"{len(jobs):,}",
        "Arrive over": units.duration(float(np.ptp(submit))),
        "Median run time": units.duration(float(np.median(work))),
        "Core-hours": f"{(cores * held).sum() / 3600:,.1f}".removesuffix(".0"),
        "Offered load": "–" if loads[0] is None else f"{loads[0]:,.0%}",
    }
    window = Window(float(begin.min()), float(max((begin + held).max(), begin.min() + 1)), view.width // 4)
    figures = {"cores": _demand(view, window, begin, held, cores, site.cores, "cores")}
    if gpus.any():
        facts["GPU-hours"] = f"{(gpus * held).sum() / 3600:,.1f}".removesuffix(".0")
        facts["Offered GPU load"] = "–" if loads[1] is None else f"{loads[1]:,.0%}"
        figures["gpus"] = _demand(view, window, begin, held, gpus, site.gpus, "GPUs")
    widths = 2 ** np.arange(max(1, np.ceil(np.log2(cores.max())) + 1))
    used = (100 * work / limit)[~np.isnan(limit)]
    hours = ((submit + (workload.epoch_s or 0)) % 86_400 // 7200).astype(int)
    histograms = {
        "Run time": _counts(
            np.searchsorted(_RUN_EDGES, work), [*(f"≤ {units.duration(s)}" for s in _RUN_EDGES), "longer"]
        ),
        "Cores": _counts(np.searchsorted(widths, cores), [f"≤ {width:,.0f}" for width in widths]),
        "Share of the limit used": _counts(
            np.searchsorted(range(20, 101, 20), used), [*(f"≤ {n}%" for n in range(20, 101, 20)), "over"]
        )
        | {"no limit": len(jobs) - len(used)},
        "Hour of arrival" + " (UTC)" * (workload.epoch_s is not None): _counts(
            hours, [f"{hour}–{hour + 2}" for hour in range(0, 24, 2)]
        ),
    }
    return Profile(facts, histograms, figures)


def _counts(classes: NDArray[np.intp] | np.intp, labels: list[str]) -> Counts:
    return dict(zip(labels, np.bincount(classes, minlength=len(labels)).tolist(), strict=True))


def _demand(
    view: View, window: Window, begin: Floats, held: Floats, amount: Floats, capacity: int, what: str
) -> Figure:
    """What would be in use if no job had to wait."""
    times, places = np.unique(np.concatenate([begin, begin + held, [window.end_s]]), return_inverse=True)
    steps = np.bincount(places, np.concatenate([amount, -amount, [0]])).cumsum().clip(0)
    edges, mean, _ = series.reduced(times, steps, window)
    ends = np.array([window.start_s, window.end_s])
    traces = [
        series.filled(f"{what[0].upper()}{what[1:]} asked for", edges, mean, style.BLUE),
        series.line(f"The site's {capacity:,} {what}", ends, np.array([capacity]), style.RED, 2, dash="dash"),
        series.hover(window, [("Asked for", series.resampled(edges, mean, window), lambda n: f"{n:,.1f}")]),
    ]
    return series.chart(view, window, HEIGHT, traces, rangemode="tozero")
