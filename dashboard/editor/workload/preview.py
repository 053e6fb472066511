"""The draft, simulated as a run is: in a process of its own, which is stopped when it takes too long."""

import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
import psutil

from dashboard.editor.tabs import Tab, endpoint
from dashboard.editor.workload import sites
from dashboard.runs.children import Child, Pool
from dashboard.runs.protocol import Broke, Call, Died, Refused, Returned
from scheduler.editing.preview import preview as preview_of
from scheduler.figures.view import View
from scheduler.formats.json_format import dumps
from scheduler.model.errors import InputError

MAX_JOBS = 5_000
MAX_NODES = 20_000
MAX_CPU_SECONDS = 5.0  # A new process spends about one of them on starting.
MAX_SECONDS = 30
MAX_MEMORY_MB = 1024
pool = Pool(niceness=0)  # Unlike a run, a preview has someone waiting for it.
_slots = threading.BoundedSemaphore(2)  # No request waits for one, so previews never hold more threads.


class Asked(msgspec.Struct):
    site: str
    policy: str
    view: dict[str, Any]
    before: dict[str, float | None] = {}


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
    work = partial(preview_of, dumps(workload), dumps(site), asked.policy, View(**asked.view), asked.before)
    if not _slots.acquire(blocking=False):
        return {"busy": True}
    try:
        with pool.child() as child:
            return _awaited(child, Call(work))
    finally:
        _slots.release()


def _awaited(child: Child, call: Call) -> dict[str, Any]:
    cpu_limit, deadline = _cpu_s(child) + MAX_CPU_SECONDS, time.monotonic() + MAX_SECONDS
    child.start(call)
    while _cpu_s(child) < cpu_limit and time.monotonic() < deadline and child.resident_mb < MAX_MEMORY_MB:
        match child.reply(0.2):
            case Returned(value):
                return dict(value)
            case Refused(message=message) | Broke(message=message):
                raise InputError(message)
            case Died():
                raise InputError("the preview's process ended unexpectedly; the next change tries again")
    return {"bound": f"This needs more than the {MAX_CPU_SECONDS:g} s or the memory that a preview may take."}


def _cpu_s(child: Child) -> float:
    with suppress(psutil.NoSuchProcess):
        return float(sum(psutil.Process(child.process.pid).cpu_times()[:2]))
    return 0
