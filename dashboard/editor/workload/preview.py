"""The draft, simulated as a run is: in a process of its own, which is stopped when it takes too long."""

import threading
import time
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import msgspec
import polars as pl
import psutil

from dashboard.editor.tabs import Tab, endpoint
from dashboard.editor.workload import sites
from dashboard.runs.children import Child, Pool
from dashboard.runs.protocol import Broke, Died, Finished, Refused, Task
from scheduler.editing.selection import counted
from scheduler.energy.window import Window
from scheduler.figures import gantt, power, style
from scheduler.figures.style import Figure
from scheduler.figures.view import View, extent
from scheduler.formats import json_format
from scheduler.model import storage, units
from scheduler.model.errors import InputError
from scheduler.model.result import Result

MAX_JOBS = 5_000
MAX_NODES = 20_000
MAX_CPU_SECONDS = 5.0  # A new process spends about one of them on starting.
MAX_SECONDS = 30
MAX_MEMORY_MB = 1024
MOST_BARS = 300  # More take the browser longer than the simulation does, so they become an image.
GANTT_HEIGHT, POWER_HEIGHT = 160, 80  # Of the plots, without axes and legends.
FIGURES = {
    "mean_wait_s": ("Mean wait", units.duration),
    "makespan_s": ("Makespan", units.duration),
    "energy_j": ("Energy", units.energy),
}
pool = Pool()
_slots = threading.BoundedSemaphore(2)  # No request waits for one, so previews never hold more threads.


class Asked(msgspec.Struct):
    site: str
    policy: str
    view: dict[str, Any]
    before: dict[str, float | None] = {}  # The figures of the preview that this one follows.


class _BusyError(Exception):
    pass


@endpoint("workload")
def preview(tab: Tab) -> dict[str, Any]:
    asked, workload = tab.body(Asked), tab.model
    if not workload.jobs:
        return {"empty": True}
    site = sites.find(tab, asked.site)
    if len(workload.jobs) > MAX_JOBS:
        return {"bound": f"The preview takes up to {MAX_JOBS:,} jobs, and this has {len(workload.jobs):,}."}
    if site.nodes > MAX_NODES:
        return {"bound": f"The preview takes up to {MAX_NODES:,} nodes, and this site has {site.nodes:,}."}
    try:
        result = _simulated(json_format.dumps(workload), json_format.dumps(site), asked.policy)
    except _BusyError:
        return {"busy": True}
    if isinstance(result, str):
        return {"bound": result}
    return {
        "policy": result.settings.policy,
        "values": {key: result.summary[key] for key in FIGURES},
        "facts": [_fact(result, key, asked.before.get(key)) for key in FIGURES],
        "trouble": _trouble(result),
        "end": extent(result)[1],
        "figures": _figures(result, View(**asked.view)),
    }


@lru_cache(maxsize=8)
def _simulated(workload: bytes, site: bytes, policy: str) -> Result | str:
    """The result, or the bound that stopped it."""
    if not _slots.acquire(blocking=False):
        raise _BusyError
    try:
        with pool.child() as child:
            return _awaited(child, Task(workload, site, None, None, policy, {}))
    finally:
        _slots.release()


def _awaited(child: Child, task: Task) -> Result | str:
    cpu_limit, deadline = _cpu_s(child) + MAX_CPU_SECONDS, time.monotonic() + MAX_SECONDS
    child.start(task)
    while _cpu_s(child) < cpu_limit and time.monotonic() < deadline and child.resident_mb < MAX_MEMORY_MB:
        match child.reply(0.05):
            case Finished(files=files):
                result = storage.load(files.__getitem__)
                # Without users, jobs are coloured by kind, as they are on the timeline.
                return replace(result, jobs=result.jobs.with_columns(user=pl.lit("")))
            case Refused(message=message) | Broke(message=message):
                raise InputError(message)
            case Died():
                raise InputError("the preview's process ended unexpectedly; the next change tries again")
    return f"This needs more than the {MAX_CPU_SECONDS:g} s or the memory that a preview may take."


def _cpu_s(child: Child) -> float:
    with suppress(psutil.NoSuchProcess):
        return float(sum(psutil.Process(child.process.pid).cpu_times()[:2]))
    return 0


def _fact(result: Result, key: str, before: float | None) -> dict[str, str]:
    (label, show), value = FIGURES[key], result.summary[key]
    if key == "energy_j" and result.assumed:
        label += " (assumed power)"
    fact = {"label": label, "value": "–" if value is None else show(value), "change": ""}
    if value is not None and before is not None and abs(value - before) > 1e-6 * max(1, before):
        fact["change"] = ("+" if value > before else "−") + show(abs(value - before))
    return fact


def _trouble(result: Result) -> list[str]:
    sentences = []
    for state in ("rejected", "killed", "skipped"):
        if len(some := result.jobs.filter(state=state)):
            reason = some["reason"][0] or "it reached its limit"
            first = some["job_id"][0]
            who = (
                f"Job {first} is {state}"
                if len(some) == 1
                else f"{counted(len(some))} are {state}, first {first}"
            )
            sentences.append(f"{who}: {reason.removesuffix('.')}.")
    return sentences


def _figures(result: Result, view: View) -> dict[str, Figure]:
    """Over the timeline's window, which may reach past the run."""
    figures = {"gantt": gantt.gantt(result, view, MOST_BARS, GANTT_HEIGHT)}
    if result.summary["makespan_s"]:
        figures["power"] = power.power(result, view)
        layout = figures["power"]["layout"]
        layout["height"] -= power.HEIGHT - POWER_HEIGHT
        for ticks in layout["yaxis"].keys() & {"tickvals", "ticktext"}:
            layout["yaxis"][ticks] = layout["yaxis"][ticks][::2]
    for layout in (figure["layout"] for figure in figures.values()):
        if view.start is not None and view.end is not None and view.start < view.end:
            layout["xaxis"] |= style.time_layout(view, Window(view.start, view.end, view.width), 0)["xaxis"]
        layout["xaxis"]["fixedrange"] = layout["yaxis"]["fixedrange"] = True
    return figures
