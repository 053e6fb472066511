"""Haizea's disk statistic: the most that jobs keep in files on any one node."""

import numpy as np

from scheduler.analysis.audit import Evidence
from scheduler.energy.ranges import Overlay, members

MOST_STEPS = 1_000_000  # It is the one figure that costs jobs x nodes, so past this it stays unknown.


def peak_disk_mb(history: Evidence) -> float | None:
    """A task keeps its image while it holds a node or is suspended there, and then its memory too."""
    images = np.zeros(len(history.jobs))
    for job in history.asked.having("image"):
        images[job] = image.size_mb if (image := history.jobs[job].image) else 0
    suspends = history.kind("suspend")
    if not (images.any() or suspends.any()):
        return None
    since, until = history.steps
    before, after = history.in_turn(history.holding)
    until = until.copy()
    until[before[suspends[before]]] = since[after[suspends[before]]]
    footprint = history.footprint
    segment = footprint.segment
    saved = footprint.amount(history.asked.memory_mb) * history.kind("suspend", "resume")[segment]
    size = footprint.tasks * images[history.job[segment]] + saved
    rows = np.flatnonzero(size)
    # The peak is on a node at which some range begins, so the others need no look.
    nodes = np.unique(footprint.first[rows])
    first, end = np.searchsorted(nodes, footprint.first[rows]), np.searchsorted(nodes, footprint.end[rows])
    if (end - first).sum() > MOST_STEPS:
        return None
    row, node = members(first, end)
    rows = rows[row]
    return float(Overlay(node, since[segment[rows]], until[segment[rows]]).total(size[rows]).max(initial=0))
