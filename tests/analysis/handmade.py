"""Schedules written out by hand, so that these tests do not depend on the engine."""

import math

import numpy as np
import polars as pl
import pytest

from scheduler.analysis.evaluate import evaluate
from scheduler.energy.defaults import fill
from scheduler.model import schedule as tables
from scheduler.model.errors import AuditError
from scheduler.model.scenario import Scenario
from scheduler.model.settings import Settings
from scheduler.model.site import Gpu, Node, PowerState, Processor, PState, Site, Transition
from scheduler.model.workload import Job, Tasks, Workload

# 20 W idle. A busy core adds 20 W at rank 0, and 5 W at rank 1, where it is half as fast.
CHIP = Processor(cores=4, idle_w=20, off_w=0, pstates=(PState("P0", 100, 2000), PState("P1", 40, 1000)))
STATES = (
    PowerState("ON", 100, (Transition("OFF", 5, 110),)),
    PowerState("OFF", 10, (Transition("ON", 20, 150),)),
)
CARD = Gpu(
    count=2, model="NVIDIA A100", memory_mb=40_000, idle_w=50, peak_w=250, base_c=30, c_per_w=0.2, lag_s=10
)


def node(**fields):
    """Four cores: 120 W idle and 200 W at full load."""
    return Node(**{"processors": (CHIP,), "states": STATES, **fields})


def job(id, run_s=10, *, submit_s=0, tasks=1, **fields):
    tasks = (Tasks(tasks),) if isinstance(tasks, int) else (tasks,) if isinstance(tasks, Tasks) else tasks
    return Job(id, submit_s, tasks, None if "phases" in fields else run_s, **fields)


class Plan:
    def __init__(self, site, *jobs, tariff=None, epoch_s=None, **settings):
        site, assumed, notes = fill(site if isinstance(site, Site) else Site((site,)))
        workload = Workload(jobs, epoch_s=epoch_s)
        self.scenario = Scenario(workload, site, Settings(**settings), tariff, assumed, tuple(notes))
        self._rows = {each.id: row for row, each in enumerate(jobs)}
        self.outcomes = [["done", None, None, None] for _ in jobs]
        self.segments, self.holds, self.placements = [], [], []
        self.units, self.loads, self.node_states = [], [], []

    def run(self, id, start, end, *cores, outcome="done", **rest):
        if outcome == "killed":
            self.fate(id, "killed")
        return self.hold(id, "run", start, end, *cores, outcome=outcome, **rest)

    def hold(
        self,
        id,
        kind,
        start,
        end,
        *cores,
        outcome=None,
        saved_s=None,
        placed=(),
        units=(),
        loads=None,
        **load,
    ):
        """`cores` are ranges; `placed` and `units` are rows of those tables without the segment."""
        segment = len(self.segments)
        self.segments.append((self._rows[id], kind, start, end, outcome, None, saved_s))
        edges = self.scenario.inventory.core_edges
        for low, high in cores:
            nodes = int(np.searchsorted(edges, low, "right")) - 1, int(np.searchsorted(edges, high))
            self.holds.append((segment, *nodes, low, high))
        self.placements += [(segment, *row) for row in placed]
        self.units += [(segment, *row) for row in units]
        for given in loads or [load]:
            row = {"segment": segment, "start_s": start, "end_s": end, "phase": None, "pstate": 0}
            row |= {"cpu": float(kind == "run"), "gpu": float(kind == "run"), "gpu_memory": 0.5, **given}
            row.setdefault("work_s", (row["end_s"] - row["start_s"]) * (kind == "run"))
            self.loads.append([row[name] for name in tables.LOADS])
        return self

    def transfer(self, id, start, end, first_node, end_node):
        self.holds.append((len(self.segments), first_node, end_node, None, None))
        self.segments.append((self._rows[id], "transfer", start, end, None, None, None))
        return self

    def down(self, node, start, end=math.inf, state="OFF", target=None):
        self.node_states.append((node, start, end, state, target))
        return self

    def fate(self, id, state, reason="as planned"):
        self.outcomes[self._rows[id]][:2] = state, reason
        return self

    def schedule(self):
        names = ("outcomes", "segments", "holds", "placements", "units", "loads", "node_states")
        frames = (pl.DataFrame(getattr(self, n), getattr(tables, n.upper()), orient="row") for n in names)
        return tables.Schedule(*frames)

    def result(self):
        return evaluate(self.scenario, self.schedule())


def caught(sound, faulty, fault):
    assert sound.result().audit
    with pytest.raises(AuditError, match=fault):
        faulty.result()
