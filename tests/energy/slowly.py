"""The rules of docs/models.md, applied to one node at one moment. It shares no code with the real thing."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np


class Moment(NamedTuple):
    watts: float
    load: float
    jobs_w: Counter
    gpus_w: list[float]


class Slowly:
    def __init__(self, result):
        self.result, schedule = result, result.schedule
        self.loads, self.holds, self.units, self.states = (
            table.to_dicts()
            for table in (schedule.loads, schedule.holds, schedule.units, schedule.node_states)
        )
        self.job = schedule.segments["job"].to_list()
        first, last = result.summary["first_submit_s"], result.summary["last_end_s"]
        changes = {row[end] for row in self.loads + self.states for end in ("start_s", "end_s")}
        self.steps = list(pairwise(sorted({first, last, *(t for t in changes if first < t < last)})))

    def at(self, time):
        loads = {row["segment"]: row for row in self.loads if row["start_s"] <= time < row["end_s"]}
        holds = [row for row in self.holds if row["segment"] in loads]
        return [self._node(number, time, loads, holds) for number in range(self.result.inventory.nodes)]

    def _node(self, number, time, loads, holds):
        node = self.result.inventory.span_of(number).node
        processors = [processor for processor in node.processors for _ in range(processor.count)]
        listed = {state.name: state.watts for state in node.states}
        for row in self.states:
            if row["node"] == number and row["start_s"] <= time < row["end_s"]:
                watts = listed.get(row["state"], 0)
                watts += sum((p.idle_w or 0) if p.off_w is None else p.off_w for p in processors)
                if row["target"]:
                    watts = node.transition(row["state"], row["target"]).watts
                return Moment(watts, 0, Counter(), [0] * node.gpu_count)

        core, load, held = self.result.inventory.core_edges[number], 0, Counter()
        watts = listed.get("ON", 0) + sum(processor.idle_w or 0 for processor in processors)
        for processor in processors:
            for hold in holds:
                cores = min(hold["end_core"], core + processor.cores) - max(hold["first_core"], core)
                if cores > 0:
                    now, weight = loads[hold["segment"]], 1
                    held[self.job[hold["segment"]]] += cores
                    if processor.pstates:
                        dynamic, top = (
                            processor.level(r).watts - processor.idle_w for r in (now["pstate"], 0)
                        )
                        watts += dynamic * now["cpu"] * cores / processor.cores
                        weight = dynamic / top
                    load += weight * now["cpu"] * cores / node.cores
            core += processor.cores
        if node.curve_w:
            watts = np.interp(load, np.linspace(0, 1, len(node.curve_w)), node.curve_w)
        if node.fans and self.result.settings.fans:
            watts += node.fans.idle_w + load * (node.fans.peak_w - node.fans.idle_w)
        jobs_w = Counter({job: watts * cores / held.total() for job, cores in held.items()})

        gpus_w = []
        for unit, gpu in enumerate(each for each in node.gpus for _ in range(each.count)):
            here = [u for u in self.units if (u["node"], u["resource"], u["unit"]) == (number, "gpu", unit)]
            holders = [(u["segment"], u["amount"]) for u in here if u["segment"] in loads]
            gpus_w.append(gpu.idle_w)
            for segment, amount in holders:
                own = amount * loads[segment]["gpu"] * (gpu.peak_w - gpu.idle_w)
                gpus_w[-1] += own
                jobs_w[self.job[segment]] += own + gpu.idle_w * amount / sum(a for _, a in holders)
        return Moment(watts + sum(gpus_w), load, jobs_w, gpus_w)
