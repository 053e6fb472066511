"""Arithmetic on arrays of half-open ranges, so that cost follows the ranges and not their widths."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def ints(column: pl.Series) -> Ints:
    """Null becomes -1."""
    values = column.to_numpy()
    return (np.nan_to_num(values, nan=-1) if column.has_nulls() else values).astype(np.int64)


def floats(column: pl.Series) -> Floats:
    """Null becomes NaN."""
    return column.to_numpy().astype(np.float64, copy=False)


def sums(key: Ints, values: NDArray[Any], size: int) -> Floats:
    """The total of the values for each key."""
    return np.bincount(key, values, size).astype(np.float64, copy=False)


def starts(widths: Ints) -> Ints:
    """Where each range begins when they are laid end to end."""
    return np.cumsum(widths) - widths


def members(first: Ints, end: Ints) -> tuple[Ints, Ints]:
    """Every number in every range, as (which range, the number)."""
    widths = end - first
    row = np.repeat(np.arange(len(first)), widths)
    return row, np.arange(len(row)) + (end - np.cumsum(widths))[row]


def pairs(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """The rows of each pair of equal keys, in the order of `left`. Keys are small and not negative."""
    counts = np.bincount(right, minlength=left.max(initial=0) + 1)
    ends = np.cumsum(counts)[left]
    row, position = members(ends - counts[left], ends)
    return row, np.argsort(right, kind="stable")[position]


def locate(edges: NDArray[Any], values: NDArray[Any]) -> Ints:
    """The bin that each value lies in."""
    return np.searchsorted(edges, values, side="right") - 1


def cut(first: Ints, end: Ints, edges: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """The ranges split at the edges, as (which range, which bin, first, end)."""
    if len(edges) == 2:
        return np.arange(len(first)), np.zeros_like(first), first, end
    row, bins = members(locate(edges, first), np.searchsorted(edges, end))
    return row, bins, np.maximum(first[row], edges[bins]), np.minimum(end[row], edges[bins + 1])


def _exact_parts(values: NDArray[Any]) -> list[Floats]:
    """Parts that add up to the values, each on a grid so coarse that no sum of its entries is rounded."""
    parts: list[Floats] = []
    rest = values.astype(np.float64, copy=False)
    while len(parts) < 2 and (size := np.abs(rest).sum()) > 1e-200:
        grid = 2.0 ** (np.ceil(np.log2(size)) - 50)
        parts.append(np.rint(rest / grid) * grid)
        rest = rest - parts[-1]
    return parts


def cover(first: Ints, end: Ints, values: NDArray[Any], size: int) -> Floats:
    """For each index below `size`, the total of the ranges that hold it. It does not drift."""
    total = np.zeros(size)
    for part in _exact_parts(values):
        total += np.cumsum(sums(first, part, size + 1) - sums(end, part, size + 1))[:size]
    return total


def between(values: Floats, first: Ints, end: Ints) -> Floats:
    """The sum of `values[first:end]` for each range, as precise far into the array as at its start."""
    total = np.zeros(len(first))
    for part in _exact_parts(values):
        running = np.concatenate([[0], np.cumsum(part)])
        total += running[end] - running[first]
    return total


class Overlay:
    """The ranges of each key laid over each other: the steps between their ends, by key and then in order.

    A key's last step is empty, and steps that no range holds are kept.
    """

    def __init__(self, key: Ints, first: Ints, end: Ints) -> None:
        width = end.max(initial=0) + 1
        points, index = np.unique(np.append(key * width + first, key * width + end), return_inverse=True)
        self.key, self.first = np.divmod(points, width)
        self.end = np.where(self.key == np.roll(self.key, -1), np.roll(self.first, -1), self.first)
        self.end[-1:] = self.first[-1:]
        self._from, self._to = index[: len(key)], index[len(key) :]

    def total(self, values: NDArray[Any]) -> Floats:
        """For each step, the sum of a value that each range has."""
        return cover(self._from, self._to, values, len(self.key))

    def gather(self, values: Floats) -> Floats:
        """For each range, the sum of a value that each step has."""
        return between(values, self._from, self._to)
