"""GPU metrics over time, simulated or measured, and their reduction to the cells of a chart or a table."""

from abc import ABC, abstractmethod
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from scheduler.energy.ranges import Floats, Ints, locate, members, sums

_CELLS = 250_000  # GPUs x columns worked on at once.


class Curve(NamedTuple):
    """Steps in order of GPU. Within each, the value is target + gap x exp(-time / lag); between, unknown."""

    gpu: Ints
    start: Floats
    stop: Floats
    target: Floats
    gap: Floats | None = None
    lag: Floats | None = None


class Cells(NamedTuple):
    """[row, column], over the row's GPUs and the time for which there is a value. NaN where there is none."""

    highest: Floats
    mean: Floats


class Fleet(ABC):
    """GPUs, numbered from 0. GPU n is number `unit[n]` of the node named `hosts[host[n]]`."""

    measured: bool
    reported_s: Floats | None = None  # Of a single snapshot: when each node reported.
    hosts: list[str]
    host: Ints
    unit: Ints
    metrics: list[str]
    span: tuple[float, float]

    @abstractmethod
    def curve(self, metric: str) -> Curve: ...

    def __len__(self) -> int:
        return len(self.host)

    def name(self, gpu: int) -> str:
        return f"{self._labels[self.host[gpu]]} gpu{self.unit[gpu]}".lstrip()

    @cached_property
    def _labels(self) -> list[str]:
        """Without their domain, unless that tells them apart."""
        short = [host if host[-1:].isdigit() else host.partition(".")[0] for host in self.hosts]
        return short if len(set(short)) == len(short) else self.hosts

    def cells(self, metric: str, edges: Floats, rows: Ints | None = None) -> Cells:
        """`rows` gives each GPU's row, or -1 to leave it out. Without it, each has its own."""
        return reduced(self.curve(metric), edges, np.arange(len(self)) if rows is None else rows)


def reduced(curve: Curve, edges: Floats, rows: Ints) -> Cells:
    columns = len(edges) - 1
    shape = (rows.max(initial=-1) + 1, columns)
    highest, area, seconds = np.full(shape, -np.inf), np.zeros(shape), np.zeros(shape)
    shown = np.flatnonzero((rows[curve.gpu] >= 0) & (curve.stop > edges[0]) & (curve.start < edges[-1]))
    firsts = np.searchsorted(curve.gpu[shown], np.arange(0, len(rows), max(1, _CELLS // columns)))
    for first, end in pairwise([*firsts, len(shown)]):
        step, column, high, integral, length = _cuts(curve, shown[first:end], edges)
        cell = rows[curve.gpu[step]] * columns + column
        np.maximum.at(highest.ravel(), cell, high)
        area += sums(cell, integral, area.size).reshape(shape)
        seconds += sums(cell, length, area.size).reshape(shape)
    seconds[seconds == 0] = np.nan
    return Cells(np.where(np.isnan(seconds), np.nan, highest), area / seconds)


def _cuts(curve: Curve, steps: Ints, edges: Floats) -> tuple[Ints, Ints, Floats, Floats, Floats]:
    """The steps cut at the edges: (step, column, highest value, integral, seconds)."""
    start, stop = np.maximum(curve.start[steps], edges[0]), np.minimum(curve.stop[steps], edges[-1])
    steps, start, stop = (each[stop > start] for each in (steps, start, stop))
    row, column = members(locate(edges, start), np.searchsorted(edges, stop))
    step = steps[row]
    start, stop = np.maximum(start[row], edges[column]), np.minimum(stop[row], edges[column + 1])
    high = curve.target[step]
    area = high * (stop - start)
    if curve.gap is not None and curve.lag is not None:
        # Within a cut, a metric only rises or only falls.
        lag = curve.lag[step]
        before, after = (curve.gap[step] * np.exp((curve.start[step] - t) / lag) for t in (start, stop))
        high, area = high + np.maximum(before, after), area + lag * (before - after)
    return step, column, high, area, stop - start
