"""One instant of one or two runs: for each, its sentences, its lists of jobs and its chart."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any

import numpy as np
import polars as pl
from django.template.loader import render_to_string
from pydantic import Field

from scheduler.analysis.narration import Narrator, why
from scheduler.analysis.playback import NEVER, SECOND, Moment
from scheduler.figures import play, style
from scheduler.figures import view as views
from scheduler.figures.places import node_names
from scheduler.model.result import Result

MOST_LISTED = 30
INSTANTS_IN_VIEW = 150  # About so many, until the reader zooms.
MOST_ZOOM = 12
_OF_THE_CHART = {"width", "dark", "vector", "by", "colour", "epoch_s", "zone"}
Clock = Callable[[float], str]


class Position(views.View):
    at: views.Moment | None = None  # Seconds on the workload's clock.
    step: Annotated[int, Field(ge=0)] | None = None  # In place of `at`: the number of an instant.
    zoom: Annotated[int, Field(ge=-MOST_ZOOM, le=MOST_ZOOM)] = 0  # Each halves the time in view.


def frame(results: Sequence[Result], position: Position) -> dict[str, Any]:
    instants = np.unique(np.concatenate([play.playback(result).instants for result in results]))
    if position.step is not None:
        step = min(position.step, len(instants) - 1)
    else:
        wanted = -NEVER if position.at is None else min(round(position.at * SECOND), NEVER)
        step = max(0, int(instants.searchsorted(wanted, "right")) - 1)
    time = int(instants[step])
    first, last = int(instants[0]) / SECOND, int(instants[-1]) / SECOND
    span = _span(first, last, len(instants), time / SECOND, position.zoom)
    view = views.View(**position.model_dump(include=_OF_THE_CHART))
    calendar = view.within((first, last)).calendar
    clock = partial(style.clock, calendar=calendar)
    return {
        "at": time / SECOND,
        "clock": f"{clock(time / SECOND)} {calendar.zone}"
        if calendar
        else style.moment(time / SECOND) + " s" * (not time),
        "step": step,
        "steps": len(instants),
        "whole": span[0] <= first and span[1] >= last,
        "sides": [_side(result, view, time, span, clock) for result in results],
    }


def _span(first: float, last: float, instants: int, now: float, zoom: int) -> tuple[float, float]:
    """It moves on by half its length at a time, so that the chart mostly stands still."""
    last = max(last, first + 1)
    length = max(1.0, (last - first) * min(1, INSTANTS_IN_VIEW / instants) / 2**zoom)
    if length >= last - first:
        return first, last
    start = first + length / 2 * max(0, math.floor((now - first) / (length / 2) - 0.25))
    return min(start, last - length), min(start + length, last)


def _side(
    result: Result, view: views.View, time: int, span: tuple[float, float], clock: Clock
) -> dict[str, Any]:
    narrator = Narrator(result, play.playback(result), time, clock)
    moment = narrator.moment
    queue, running = moment.queue().tolist(), moment.running.tolist()
    waiting = [*queue, *moment.outside().tolist()]
    # Those with a reservation are listed even from far down the queue.
    listed = {*waiting[:MOST_LISTED], *moment.reserved(moment.waiting)[:MOST_LISTED].tolist()}
    context = {
        "sentences": narrator.sentences(),
        "known": moment.known,
        "waiting": len(waiting),
        "unlisted": len(waiting) - len(listed),
        "queue": [
            _waiting(result, moment, job, clock) | {"place": place if place <= len(queue) else None}
            for place, job in enumerate(waiting, 1)
            if job in listed
        ],
        "running": len(running),
        "runners": _running(result, moment, clock),
        "more_running": max(0, len(running) - MOST_LISTED),
    }
    return {
        "html": render_to_string("play/instant.html", context),
        "figure": play.at_instant(result, view, moment, span),
    }


def _waiting(result: Result, moment: Moment, job: int, clock: Clock) -> dict[str, Any]:
    plan = moment.plan(job)
    reserved = plan and clock(plan.start / SECOND)
    return result.jobs.row(job, named=True) | {"why": why(result, moment, job), "reserved": reserved}


def _running(result: Result, moment: Moment, clock: Clock) -> list[dict[str, Any]]:
    """The latest to start come first."""
    since = result.jobs["start_s"].gather(moment.running).to_numpy()
    jobs = moment.running[np.argsort(-since, kind="stable")][:MOST_LISTED].tolist()
    segments = [moment.segment(job)["segment"] for job in jobs]
    nodes = node_names(result, pl.Series(segments), 2) if jobs else {}
    return [
        result.jobs.row(job, named=True)
        | {
            "nodes": nodes.get(segment, ""),
            "backfilled": job in moment.playback.backfilled,
            "until": clock(plan.end / SECOND) if (plan := moment.plan(job)) and plan.end < NEVER else "",
        }
        for job, segment in zip(jobs, segments, strict=True)
    ]
