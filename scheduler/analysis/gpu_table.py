"""GPU metrics as Moab records them: a row for each node and time, and a column for each GPU and metric."""

from collections.abc import Iterator
from math import ceil

import numpy as np
import polars as pl

from scheduler.energy.fleet import Fleet
from scheduler.energy.ranges import Floats
from scheduler.model import units
from scheduler.model.errors import InputError
from scheduler.model.telemetry import METRICS

MOST_SAMPLES = 5_000_000
INTERVALS_S = (1, 10, 30, 60, 300, 900, 3600, 6 * 3600, *(86_400 * 10**n for n in range(7)))
_BATCH = 50_000  # Samples worked on at once.


def _slots(fleet: Fleet) -> int:
    return len(fleet.hosts) * (int(fleet.unit.max()) + 1)


def shortest_interval(fleet: Fleet, span: tuple[float, float], most: int) -> int:
    """The shortest round interval at which there are at most so many samples, or just one for each GPU."""
    rows = max(1, most // _slots(fleet))
    return next(each for each in INTERVALS_S if span[1] - span[0] <= rows * each)


def batches(
    fleet: Fleet, span: tuple[float, float], interval_s: float, epoch_s: float = 0
) -> Iterator[pl.DataFrame]:
    """Each value is the mean of its interval, or for a count the highest. Refuses before it yields."""
    if fleet.reported_s is not None:
        # A snapshot is one row for each node, however long the charts hold it.
        return iter(
            [_batch(fleet, np.array(fleet.span)).with_columns(gpu_timestamp=epoch_s + fleet.reported_s)]
        )
    if not 0.01 <= interval_s <= INTERVALS_S[-1]:
        raise InputError("the interval must be at least 0.01 s, and no longer than any run", field="interval")
    count = max(1, ceil(round((span[1] - span[0]) / interval_s, 6)))
    if count > 1 and count * _slots(fleet) > MOST_SAMPLES:
        advice = units.duration(shortest_interval(fleet, span, MOST_SAMPLES))
        raise InputError(
            f"that interval gives {count * _slots(fleet):,} samples, and the limit is {MOST_SAMPLES:,}; "
            f"choose {advice} or more, or zoom in",
            field="interval",
        )
    size = max(1, _BATCH // _slots(fleet))
    steps = (np.arange(first, min(first + size, count) + 1) for first in range(0, count, size))
    return (_batch(fleet, np.minimum(span[0] + each * float(interval_s), span[1]), epoch_s) for each in steps)


def _batch(fleet: Fleet, edges: Floats, epoch_s: float = 0) -> pl.DataFrame:
    times, hosts, width = len(edges) - 1, len(fleet.hosts), int(fleet.unit.max()) + 1
    grids = {}
    for metric in fleet.metrics:
        cells = fleet.cells(metric, edges)
        grids[metric] = np.full((width, times, hosts), np.nan)
        grids[metric][fleet.unit, :, fleet.host] = cells.highest if METRICS[metric].counts else cells.mean
    return pl.DataFrame(
        [
            pl.Series("node", fleet.hosts).gather(np.tile(np.arange(hosts), times)),
            pl.Series("gpu_timestamp", np.repeat(epoch_s + edges[:-1], hosts).round(3)),
            *(
                pl.Series(f"gpu{unit}_{metric}", grid[unit].ravel().round(2), nan_to_null=True)
                for unit in np.unique(fleet.unit)
                for metric, grid in grids.items()
            ),
        ]
    )
