"""How busy each job kept its GPUs, from telemetry of the same nodes and days."""

from collections import defaultdict

import numpy as np
import polars as pl

from scheduler.energy.measured import SNAPSHOT_S, lasting, values
from scheduler.energy.ranges import Floats, between, cover, floats, ints, sums
from scheduler.model.inventory import Inventory
from scheduler.model.telemetry import GpuLog, Telemetry

LEAST_COVERED = 0.5  # Of a job's GPU time, for it to get a figure.


def efficiency(
    runs: pl.DataFrame, units: pl.DataFrame, site: Inventory, log: Telemetry, lag_s: float
) -> Floats:
    """For each run, 0 to 1 or NaN. `lag_s` is the telemetry's second 0 on the runs' clock.

    A log does not say which of a node's GPUs a job had, so their use is shared evenly over those held.
    """
    numbers = {name.casefold().partition(".")[0]: node for node, name in enumerate(site.names)}
    nodes: dict[int, list[GpuLog]] = defaultdict(list)
    for gpu in log.gpus:
        if (name := gpu.node.casefold().partition(".")[0]) in numbers and "util" in gpu.readings:
            nodes[numbers[name]].append(gpu)
    start = floats(runs["start_s"])
    end = start + floats(runs["run_s"])
    used, covered = np.zeros(len(runs)), np.zeros(len(runs))
    for (node,), own in units.partition_by("node", as_dict=True).items():
        if node not in nodes:
            continue
        run, amount = ints(own["segment"]), floats(own["amount"])
        samples = [_samples(gpu, lag_s) for gpu in nodes[node]]
        times = np.unique(
            np.concatenate([start[run], end[run], *(edge for each in samples for edge in each[:2])])
        )
        since, until = np.searchsorted(times, start[run]), np.searchsorted(times, end[run])
        first, last, busy = map(np.concatenate, zip(*samples, strict=True))
        first, last = np.searchsorted(times, first), np.searchsorted(times, last)
        held = cover(since, until, amount, len(times))
        # A moment counts only if every GPU of the node is measured, as the unmeasured one may be the job's.
        known = cover(first, last, np.ones(len(busy)), len(times)) >= site.span_of(node).node.gpu_count
        seconds = np.diff(times, append=times[-1]) * known
        share = np.minimum(1, cover(first, last, busy, len(times)) / np.maximum(held, 1e-9))
        used += sums(run, amount * between(seconds * share, since, until), len(runs))
        covered += sums(run, amount * between(seconds, since, until), len(runs))
    enough = (covered > 0) & (covered >= LEAST_COVERED * floats(runs["gpus"]) * (end - start))
    return np.where(enough, used / np.maximum(covered, 1e-9), np.nan)


def _samples(gpu: GpuLog, lag_s: float) -> tuple[Floats, Floats, Floats]:
    """From when, until when, and how busy."""
    times, busy = np.array(gpu.time_s), values(gpu, "util") / 100
    read = ~np.isnan(busy)
    return (times + lag_s)[read], (lasting(times, SNAPSHOT_S) + lag_s)[read], busy[read]
