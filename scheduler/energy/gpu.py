"""Estimated GPU metrics over a window of a result. GPUs are numbered over the site."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from scheduler.energy.draw import during, gpu_holds
from scheduler.energy.hardware import Hardware
from scheduler.energy.ranges import Floats, Ints, Overlay, floats, ints, locate, members
from scheduler.energy.window import Window, row_name, rows_of
from scheduler.model.result import Result

_CELLS = 250_000  # GPUs x pixels worked on at once.


class Metric(NamedTuple):
    title: str
    unit: str


METRICS = {
    "utilization": Metric("Utilisation", "%"),
    "allocated": Metric("Allocated", "%"),
    "memory": Metric("Memory in use", "MB"),
    "power": Metric("Power", "W"),
    "temperature": Metric("Temperature", "°C"),
}


class Fleet(NamedTuple):
    """Values are NaN outside the run."""

    names: list[str]
    first: Ints  # The first GPU of each row.
    values: Floats  # [row, pixel]: the highest value there.
    mean: Floats  # Over all GPUs and the pixel's time.
    max: Floats


def names(result: Result, gpus: Iterable[int]) -> list[str]:
    nodes, units = Hardware(result.inventory).gpu_place(np.fromiter(gpus, np.int64))
    return [f"{result.inventory.names[node]} gpu{unit}" for node, unit in zip(nodes, units, strict=True)]


def single(result: Result, window: Window, gpu: int) -> dict[str, Floats]:
    """Each metric's highest value in each pixel."""
    timeline = _Timeline(result, gpu, gpu + 1)
    return {metric: timeline.pixels(timeline.curve(metric), window, gpu, gpu + 1)[0][0] for metric in METRICS}


def fleet(result: Result, window: Window, metric: str, rows: int = 256) -> Fleet:
    """Past `rows` GPUs, neighbours share a row."""
    count = result.inventory.gpus
    bands = rows_of(count, rows)
    values, total = np.full((len(bands) - 1, window.pixels), np.nan), np.zeros(window.pixels)
    if not count:
        return Fleet([], bands[:-1], values, total + np.nan, total + np.nan)
    timeline = _Timeline(result, 0, count)
    curve = timeline.curve(metric)
    for first, end in pairwise([*range(0, count, max(1, _CELLS // window.pixels)), count]):
        highest, mean = timeline.pixels(curve, window, first, end)
        band, starts = np.unique(locate(bands, np.arange(first, end)), return_index=True)
        values[band] = np.fmax(values[band], np.maximum.reduceat(highest, starts))
        total += mean.sum(axis=0)
    labels = list(map(row_name, names(result, bands[:-1]), names(result, bands[1:] - 1)))
    return Fleet(labels, bands[:-1], values, total / count, values.max(axis=0))


class _Curve(NamedTuple):
    """Within each step a metric is target + gap x exp(-time / lag). Only temperature has a gap."""

    target: Floats
    gap: Floats | None = None
    lag: Floats | None = None


class _Timeline:
    """Some GPUs' steps of steady load, from the first submission to the last end."""

    def __init__(self, result: Result, first: int, end: int) -> None:
        self._hardware = hardware = Hardware(result.inventory)
        self._times = times = floats(result.power["time_s"])
        schedule, gpus = result.schedule, np.arange(first, end)
        nodes = hardware.gpu_place(gpus)[0]
        here = pl.col("node").is_between(nodes[0], nodes[-1])
        units = schedule.units.filter(here)
        loads = schedule.loads.filter(np.isin(ints(schedule.loads["segment"]), ints(units["segment"])))
        holds = gpu_holds(hardware, units, during(loads, times))
        self._rows = rows = np.flatnonzero((holds.gpu >= first) & (holds.gpu < end))
        self._holds = holds
        states = during(schedule.node_states.filter(here), times)
        state, off = members(*(np.searchsorted(nodes, ints(states["node"]) + n) for n in (0, 1)))
        self._offs, self._count = len(off), len(gpus)
        self._steps = steps = Overlay(
            np.concatenate([holds.gpu[rows], gpus[off], gpus]),
            np.concatenate([holds.since[rows], ints(states["since"])[state], np.zeros_like(gpus)]),
            np.concatenate(
                [holds.until[rows], ints(states["until"])[state], np.full_like(gpus, len(times) - 1)]
            ),
        )
        self._start, self._seconds = times[steps.first], times[steps.end] - times[steps.first]
        self._card = hardware.card_of(*hardware.gpu_place(steps.key))

    def _total(self, of_holds: Floats, while_off: float = 0) -> Floats:
        parts = [of_holds[self._rows], np.full(self._offs, while_off), np.zeros(self._count)]
        return self._steps.total(np.concatenate(parts))

    def _figure(self, name: str) -> Floats:
        return self._hardware.each_card(lambda gpu: getattr(gpu, name))[self._card]

    def curve(self, metric: str) -> _Curve:
        holds = self._holds
        if metric in ("utilization", "allocated"):
            return _Curve(100 * self._total(holds.used if metric == "utilization" else holds.amount))
        if metric == "memory":
            return _Curve(self._figure("memory_mb") * self._total(holds.memory))
        on = 1 - self._total(np.zeros(len(holds.gpu)), while_off=1)
        watts = on * self._figure("idle_w") + self._total(holds.extra_w)
        if metric == "power":
            return _Curve(watts)
        base, slope, lag = self._figure("base_c"), self._figure("c_per_w"), self._figure("lag_s").clip(1e-9)
        target = base + slope * watts
        # A step begins where the one before it ended, and a GPU's first at its steady idle temperature.
        opens = np.diff(self._steps.key, prepend=-1) != 0
        keep = np.where(opens, 0, np.roll(np.exp(-self._seconds / lag), 1))
        add = np.where(opens, base + slope * self._figure("idle_w"), np.roll(target, 1) * (1 - keep))
        return _Curve(target, _recurrence(keep, add) - target, lag)

    def pixels(self, curve: _Curve, window: Window, first: int, end: int) -> tuple[Floats, Floats]:
        """[GPU, pixel]: the highest value and the mean."""
        edges = window.edges.clip(self._times[0], self._times[-1])
        widths = np.where(np.diff(edges) > 0, np.diff(edges), np.nan)
        steps = np.arange(*np.searchsorted(self._steps.key, [first, end]))
        start = self._start[steps].clip(edges[0], edges[-1])
        stop = self._times[self._steps.end[steps]].clip(edges[0], edges[-1])
        steps, start, stop = (column[stop > start] for column in (steps, start, stop))
        # Each step is cut at the pixels' edges. Within a cut, a metric only rises or only falls.
        row, pixel = members(locate(edges, start), np.searchsorted(edges, stop))
        step, start, stop = (
            steps[row],
            np.maximum(start[row], edges[pixel]),
            np.minimum(stop[row], edges[pixel + 1]),
        )
        high = curve.target[step]
        area = high * (stop - start)
        if curve.gap is not None and curve.lag is not None:
            lag = curve.lag[step]
            before, after = (curve.gap[step] * np.exp((self._start[step] - t) / lag) for t in (start, stop))
            high, area = high + np.maximum(before, after), area + lag * (before - after)
        shape = (end - first, window.pixels)
        cell = (self._steps.key[step] - first) * window.pixels + pixel
        highest = np.full(shape, -np.inf)
        np.maximum.at(highest.ravel(), cell, high)
        highest[:, np.isnan(widths)] = np.nan
        return highest, np.bincount(cell, area, highest.size).reshape(shape) / widths


def _recurrence(keep: Floats, add: Floats) -> Floats:
    """x[i] = keep[i] x[i - 1] + add[i], by doubling the reach until the past no longer matters."""
    keep, value, reach = keep.copy(), add.copy(), 1
    while keep.max(initial=0) > 1e-16:
        value[reach:] += keep[reach:] * value[:-reach]
        keep[reach:] *= keep[:-reach].copy()
        reach *= 2
    return value
