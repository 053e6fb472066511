"""The estimated temperature of the air that leaves each node, over a window of a result."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from scheduler.energy import models
from scheduler.energy.draw import Draw
from scheduler.energy.hardware import Hardware
from scheduler.energy.ranges import Floats, Ints, cover, cut, floats, locate
from scheduler.energy.window import Window, row_name, rows_of
from scheduler.model.result import Result
from scheduler.model.site import Cooling, Node

ASSUMED_RISE_C = 15  # A node that lists no fans gets the steady air flow that warms this much at full draw.
_BATCH = 100_000  # Steps of power worked on at once, which bounds memory.


class Outlet(NamedTuple):
    names: list[str]
    first: Ints  # The first node of each row.
    values: Floats  # [row, pixel]: the highest temperature there, in °C; NaN outside the run.
    inlet_c: float
    assumed: bool  # Some node's air flow is assumed.


def _flow_m3_s(node: Node, load: float) -> float:
    if node.fans:
        return node.fans.idle_m3_s + (node.fans.peak_m3_s - node.fans.idle_m3_s) * load
    full = models.node_watts(node, 1) + models.gpus_bound_watts(node, node.gpu_count)
    return (full or 1) / (models.AIR_J_PER_M3_K * ASSUMED_RISE_C)


def outlet(result: Result, window: Window, rows: int = 256) -> Outlet:
    """Past `rows` nodes, neighbours share a row."""
    site, hardware = result.inventory, Hardware(result.inventory)
    inlet = (result.site.cooling or Cooling()).inlet_c
    bands = rows_of(site.nodes, rows)
    changes = floats(result.power["time_s"])
    edges = window.edges.clip(changes[0], changes[-1])
    batch = np.searchsorted(changes, edges[:-1]) // _BATCH
    cuts = [*np.flatnonzero(np.diff(batch, prepend=-1)), window.pixels]
    values = np.hstack([_rises(result, hardware, bands, edges[a : b + 1]) for a, b in pairwise(cuts)])
    names = [row_name(site.names[first], site.names[end - 1]) for first, end in pairwise(bands)]
    return Outlet(names, bands[:-1], inlet + values, inlet, assumed=not all(n.fans for n in hardware.kinds))


def _rises(result: Result, hardware: Hardware, bands: Ints, edges: Floats) -> Floats:
    """[band, pixel]: the most by which a node warms its air."""
    changes = floats(result.power["time_s"])
    times = np.union1d(changes[(changes > edges[0]) & (changes < edges[-1])], edges)
    columns = np.searchsorted(times, edges)
    draw = Draw(hardware, result.schedule, times, fans=result.settings.fans)
    idle_w = draw.idle.sum(axis=0)
    low, high = hardware.each(lambda n: _flow_m3_s(n, 0)), hardware.each(lambda n: _flow_m3_s(n, 1))

    shape = (len(bands) - 1, len(edges) - 1)
    values, covered = np.full(shape, -np.inf), np.zeros(shape)
    for blocks in draw.blocks:
        flow = low[blocks.kind] + (high - low)[blocks.kind] * blocks.load
        celsius = models.warming_c(idle_w[blocks.kind] + blocks.extra.sum(axis=0), flow)
        row, band, first, end = cut(blocks.first, blocks.end, bands)
        since, until = blocks.since[row], blocks.until[row]
        left, right = locate(columns, blocks.since)[row], np.searchsorted(columns, blocks.until)[row]
        values = np.maximum(values, _highest(band, left, right, celsius[row], shape))
        # Steps x nodes in each cell: whole pixels, less what the block misses of its first and last.
        cell, nodes = band * shape[1], end - first
        covered += cover(cell + left, cell + right, nodes, covered.size).reshape(shape) * np.diff(columns)
        np.subtract.at(covered, (band, left), (nodes * (since - columns[left])).astype(np.float64))
        np.subtract.at(covered, (band, right - 1), (nodes * (columns[right] - until)).astype(np.float64))
    idle = np.maximum.reduceat(hardware.every_node(models.warming_c(idle_w, low)), bands[:-1])
    has_idle = covered < np.outer(np.diff(bands), np.diff(columns))
    values = np.where(has_idle, np.maximum(values, idle[:, None]), values)
    values[:, np.diff(columns) == 0] = np.nan
    return values


def _highest(row: Ints, first: Ints, end: Ints, values: Floats, shape: tuple[int, int]) -> Floats:
    """The highest value over each cell. A range is two overlapping ones of width 2^k, which get halved."""
    grid = np.full(shape, -np.inf)
    levels = np.frexp(end - first)[1] - 1
    for level in range(levels.max(initial=-1), -1, -1):
        width, at = 2**level, np.flatnonzero(levels == level)
        grid[:, width:] = np.maximum(grid[:, width:], grid[:, :-width])
        for column in (first[at], end[at] - width):
            np.maximum.at(grid.ravel(), row[at] * shape[1] + column, values[at])
    return grid
