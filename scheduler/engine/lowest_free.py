"""Gives each of a series of jobs the lowest-numbered cores that are free. Sets of cores are masks."""


def lowest_free(events: list[int], widths: list[int], rooms: list[int]) -> tuple[list[int], list[int], int]:
    """An event is a job's row as it starts, or its row less the number of jobs as it ends.

    Returns each job's first core, or -1 if its cores are apart; the row, first and end of each piece of
    those; and how many jobs found too few free in their room, and so overlap others.
    """
    held, firsts = [0] * len(widths), [-1] * len(widths)
    pieces: list[int] = []
    busy = crowded = 0
    for row in events:
        if row < 0:
            busy ^= held[row]
            held[row] = 0
            continue
        room = rooms[row]
        free = room ^ (room & busy)
        low = free & -free
        taken = (low << widths[row]) - low
        if taken and taken & free == taken:
            firsts[row] = low.bit_length() - 1
        else:
            taken, lacking = _scattered(row, free, widths[row], pieces)
            if lacking:
                crowded += 1
                _scattered(row, room ^ taken, lacking, pieces)
        held[row] = taken
        busy |= taken
    return firsts, pieces, crowded


def _scattered(row: int, free: int, need: int, pieces: list[int]) -> tuple[int, int]:
    """Adds the lowest runs of free bits to `pieces`. Returns their mask, and how many were not there."""
    taken = 0
    while need and free:
        low = free & -free
        first = low.bit_length() - 1
        width = min(need, (free & ~(free + low)).bit_length() - first)
        pieces.extend([row, first, first + width])
        bits = (low << width) - low
        taken, free, need = taken | bits, free ^ bits, need - width
    return taken, need
