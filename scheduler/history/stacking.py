"""Which cores or GPUs to draw each job on. A log names nodes at most, so the lowest free ones stand in."""

from typing import NamedTuple

import numpy as np

from scheduler.energy.ranges import Floats, Ints
from scheduler.engine.lowest_free import lowest_free


class Stacked(NamedTuple):
    """Ranges of numbers. A row may have several."""

    row: Ints
    first: Ints
    end: Ints
    crowded: int  # How many rows found too little free, and overlap others.


def stacked(lane: Ints, start: Floats, end: Floats, need: Ints, rooms: list[int]) -> Stacked:
    """Rows of one lane share its numbers. Each takes `need` of the bits in its room, from start to end."""
    count = len(lane)
    # At one instant the ends come first, as they are first here.
    order = np.lexsort((np.append(end, start), np.append(lane, lane))) - count
    firsts, pieces, crowded = lowest_free(order.tolist(), need.tolist(), rooms)
    first = np.array(firsts, dtype=np.int64)
    whole = np.flatnonzero(first >= 0)
    parts = np.array(pieces, dtype=np.int64).reshape(-1, 3).T
    row, first, last = map(np.append, (whole, first[whole], (first + need)[whole]), parts)
    return Stacked(row, first, last, crowded)
