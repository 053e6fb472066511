"""The site that a log implies, for a first run before its real list of nodes is at hand."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from scheduler.formats.report import Report
from scheduler.model.limits import MAX_GPUS_A_NODE
from scheduler.model.site import Gpu, Node, Processor, Site
from scheduler.model.workload import Job, Tasks

_CAVEAT = (
    "The site is an estimate from the log, and lacks whatever stayed idle: utilisation comes out too high, "
    "and energy too low."
)


@dataclass
class _Host:
    changes: list[tuple[float, int, Tasks]] = field(default_factory=list)  # When, and -1 or +1.
    queues: set[str] = field(default_factory=set)
    models: set[str] = field(default_factory=set)

    def node(self, name: str) -> Node:
        self.changes.sort(key=lambda change: change[:2])
        cores, memory, gpus = (
            math.ceil(round(max(accumulate(sign * getattr(t, what) for _, sign, t in self.changes)), 6))
            for what in ("cores", "memory_mb", "gpus")
        )
        return Node(
            name,
            processors=(Processor(cores=max(1, cores)),),
            memory_mb=memory or None,
            gpus=(Gpu(min(gpus, MAX_GPUS_A_NODE), " ".join(sorted(self.models - {""}))),) if gpus else (),
            partitions=tuple(sorted(self.queues - {""})),
        )


def site_seen(runs: Sequence[tuple[Job, tuple[str, ...], str]], report: Report) -> Site | None:
    """From each job, its hosts and its GPU model. None unless every task has its host."""
    if not runs or any(len(names) != sum(tasks.count for tasks in job.tasks) for job, names, _ in runs):
        return None
    hosts: dict[str, _Host] = defaultdict(_Host)
    for job, names, model in runs:
        start_s = job.recorded_start_s or 0
        for name, tasks in zip(names, (t for t in job.tasks for _ in range(t.count)), strict=True):
            host = hosts[name]
            host.changes += [(start_s, 1, tasks), (start_s + job.work_s, -1, tasks)]
            host.queues.add(job.queue)
            host.models.add(model)
    report.note(
        "The workload's own site is an estimate: the nodes that its jobs ran on, each as large as the most "
        "that they held of it at once. For figures to rely on, add the cluster's list of nodes"
    )
    in_order = sorted(hosts, key=lambda name: (len(name), name))
    return Site(
        tuple(hosts[name].node(name) for name in in_order),
        name="Nodes seen in the log",
        extra={"caveat": _CAVEAT},
    )
