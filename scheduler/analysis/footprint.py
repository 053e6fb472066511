"""What each holding segment has on each of its nodes."""

import numpy as np

from scheduler.analysis.history import History
from scheduler.energy.hardware import PARTS
from scheduler.energy.ranges import Floats, Overlay, ints


class Footprint:
    """A row for each range of nodes, from `first` to `end`, on which a segment has the same."""

    def __init__(self, history: History) -> None:
        pieces, placements = history.pieces, history.schedule.placements
        placed = ints(placements["segment"])
        segment = np.append(pieces.segment, placed)
        self._steps = steps = Overlay(
            segment,
            np.append(pieces.first, ints(placements["first_node"])),
            np.append(pieces.end, ints(placements["end_node"])),
        )
        held = pieces.high - pieces.low
        # A segment without placements has a task on each core.
        implied = held / PARTS * ~np.isin(pieces.segment, placed, kind="table")
        self._tasks = np.append(implied, ints(placements["count"]))
        self._group = history.asked.first_group[history.job[segment]]
        self._group[len(held) :] += ints(placements["group"])
        self._rows = rows = np.flatnonzero(steps.total(np.ones(len(segment))))
        self.segment, self.first, self.end = steps.key[rows], steps.first[rows], steps.end[rows]
        self.kind = history.hardware.kind_of(self.first)
        self.held = steps.total(np.append(held, np.zeros(len(placed))))[rows]  # In parts of a core.
        self.tasks = steps.total(self._tasks)[rows]

    def amount(self, of_a_task: Floats) -> Floats:
        """An amount for one task of each group, summed for one node of each row."""
        if not of_a_task.any():
            return np.zeros(len(self._rows))
        return self._steps.total(self._tasks * of_a_task[self._group])[self._rows]
