"""Which cores or GPUs to draw each job on. A log names nodes at most, so the lowest free ones stand in."""

from typing import NamedTuple

import numpy as np

from scheduler.energy.ranges import Floats, Ints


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
    blocks = {width: (1 << width) - 1 for width in np.unique(need).tolist()}
    widths: list[int] = need.tolist()
    held, firsts, busy = [0] * count, [-1] * count, 0
    pieces: list[tuple[int, int, int]] = []
    crowded = 0
    for row in order.tolist():
        if row < 0:
            busy ^= held[row]
            held[row] = 0
            continue
        free = rooms[row] & ~busy
        low = free & -free
        taken = blocks[widths[row]] * low
        if taken and taken & free == taken:
            firsts[row] = low.bit_length() - 1
        else:
            taken, lacking = _scattered(row, free, widths[row], pieces)
            if lacking:
                crowded += 1
                _scattered(row, rooms[row] & ~taken, lacking, pieces)
        held[row] = taken
        busy |= taken
    first = np.array(firsts, dtype=np.int64)
    whole = np.flatnonzero(first >= 0)
    parts = np.array(pieces, dtype=np.int64).reshape(-1, 3).T
    row, first, last = map(np.append, (whole, first[whole], (first + need)[whole]), parts)
    return Stacked(row, first, last, crowded)


def _scattered(row: int, free: int, need: int, pieces: list[tuple[int, int, int]]) -> tuple[int, int]:
    """Adds the lowest runs of free bits to `pieces`. Returns their mask, and how many were not there."""
    taken = 0
    while need and free:
        low = free & -free
        first = low.bit_length() - 1
        width = min(need, (free & ~(free + low)).bit_length() - first)
        pieces.append((row, first, first + width))
        bits = (low << width) - low
        taken, free, need = taken | bits, free ^ bits, need - width
    return taken, need
