"""A stretch of time as a chart sees it: a number of pixels, in which no peak may get lost."""

from dataclasses import dataclass

import numpy as np

from scheduler.energy.ranges import Floats, Ints, locate
from scheduler.model.calendar import Calendar


@dataclass(frozen=True)
class Window:
    start_s: float
    end_s: float
    pixels: int
    calendar: Calendar | None = None  # For its labels, if they are dates.

    @property
    def edges(self) -> Floats:
        """Pixel i covers the time from `edges[i]` up to `edges[i + 1]`."""
        return np.linspace(self.start_s, self.end_s, self.pixels + 1)


def peak_steps(times: Floats, values: Floats, window: Window) -> Ints:
    """For each pixel, the highest step of a step function. Its first and last steps hold outside it."""
    edges = window.edges
    first = locate(times, edges[:-1]).clip(0)
    end = np.maximum(np.searchsorted(times, edges[1:]), first + 1)
    return np.array([a + values[a:b].argmax() for a, b in zip(first, end, strict=True)])


def peaks(times: Floats, values: Floats, window: Window) -> Floats:
    """The highest value of a step function in each pixel."""
    return values[peak_steps(times, values, window)]


def rows_of(count: int, most: int) -> Ints:
    """The edges of at most `most` rows of neighbours, as even as can be."""
    rows = min(count, most)
    return np.arange(rows + 1) * count // max(rows, 1)


def row_name(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"
