"""Nothing is given out more often than the site has it."""

from bisect import bisect_right
from collections.abc import Iterator

import numpy as np
import polars as pl

from scheduler.analysis.audit.evidence import SLACK, Evidence
from scheduler.energy.draw import during
from scheduler.energy.hardware import PARTS, parts
from scheduler.energy.ranges import Flags, Floats, Ints, Overlay, floats, ints, members, starts

_BATCH = 100_000


def cores(case: Evidence) -> Iterator[str]:
    """A node that is not on counts as one more holder of all its cores."""
    holds = case.schedule.holds.filter(pl.col("first_core").is_not_null())
    states = during(case.schedule.node_states, case.times)
    segment, node = ints(holds["segment"]), ints(states["node"])
    edges = case.scenario.inventory.core_edges * PARTS
    low = np.append(parts(floats(holds["first_core"])), edges[node])
    high = np.append(parts(floats(holds["end_core"])), edges[node + 1])
    since = np.append(case.steps[0][segment], ints(states["since"]))
    until = np.append(case.steps[1][segment], ints(states["until"]))
    lasting = np.flatnonzero(until > since)
    if (found := _first_clash(low[lasting], high[lasting], since[lasting], until[lasting])) is None:
        return
    row = lasting[found]
    meets = (low < high[row]) & (high > low[row]) & (since <= since[row]) & (until > since[row])
    holders = [
        f"job {case.jobs[case.job[segment[r]]].id}"
        if r < len(segment)
        else f"node {node[r - len(segment)]} not being on"
        for r in np.flatnonzero(meets)[:3]
    ]
    yield f"{' and '.join(holders)} clash at {case.times[since[row]]:.15g} s"


def _first_clash(low: Ints, high: Ints, since: Ints, until: Ints) -> int | None:
    """A range of cores that meets another in time. It replays them on a sorted list of the ends held."""
    order = np.argsort(np.append(2 * until, 2 * since + 1), kind="stable")
    lows, highs = np.tile(low, 2), np.append(np.zeros_like(high), high)  # No high end means a release.
    held: list[int] = [np.iinfo(np.int64).max]
    for batch in np.split(order, range(_BATCH, len(order), _BATCH)):
        for event, first, end in zip(
            batch.tolist(), lows[batch].tolist(), highs[batch].tolist(), strict=True
        ):
            at = bisect_right(held, first)
            if not end:
                del held[at - 1 : at + 1]
            elif at & 1 or held[at] < end:
                return int(event) - len(low)
            else:
                held[at:at] = first, end
    return None


def resources(case: Evidence) -> Iterator[str]:
    asked, hardware = case.asked, case.hardware
    if not case.settings.ignore_memory:
        memory = hardware.each(lambda node: np.inf if node.memory_mb is None else node.memory_mb)
        yield from _on_nodes(case, "memory", (asked.memory_mb - SLACK).clip(0), memory)
    groups = asked.groups_having("resources")
    for name in sorted({name for group in groups for name in asked.groups[group].resources}):
        amounts = np.zeros(len(asked.groups))
        amounts[groups] = [asked.groups[group].resources.get(name, 0) for group in groups]
        amounts = np.floor(amounts * PARTS + SLACK) / PARTS  # They are shared in parts, like cores.
        yield from _on_nodes(
            case, name, amounts, np.array([n.resources.get(name, 0) for n in hardware.kinds])
        )
    for (resource,), units in case.schedule.units.partition_by("resource", as_dict=True).items():
        yield from _on_units(case, str(resource), units)


def _on_nodes(case: Evidence, name: str, of_a_task: Floats, capacity: Floats) -> Iterator[str]:
    if not of_a_task.any() or np.isinf(capacity).all():
        return
    prints = case.footprint
    amount = prints.amount(of_a_task)
    yield from case.blame(
        prints.segment[_over(amount, capacity[prints.kind])], f"takes more {name} than a node has"
    )
    # Cores are known not to overlap, so a segment that has all of a node's has the node to itself.
    shared = np.flatnonzero((prints.held < case.hardware.size[prints.kind]) & (amount > 0))
    row, node = members(prints.first[shared], prints.end[shared])
    rows = shared[row]
    steps = Overlay(node, case.steps[0][prints.segment[rows]], case.steps[1][prints.segment[rows]])
    for step in np.flatnonzero(_over(steps.total(amount[rows]), capacity[case.hardware.kind_of(steps.key)])):
        yield f"{name} is over-committed on node {steps.key[step]} at {case.times[steps.first[step]]:.15g} s"


def _on_units(case: Evidence, name: str, units: pl.DataFrame) -> Iterator[str]:
    segment, node, unit = ints(units["segment"]), ints(units["node"]), ints(units["unit"])
    each = [(1,) * n.gpu_count if name == "gpu" else n.units.get(name, ()) for n in case.hardware.kinds]
    counts, sizes = np.array([len(sizes) for sizes in each]), np.concatenate(each)
    yield from case.blame(
        segment[unit >= counts[case.hardware.kind_of(node)]], f"holds a unit of {name} that its node lacks"
    )
    width = max(1, counts.max())
    steps = Overlay(node * width + unit, case.steps[0][segment], case.steps[1][segment])
    node, unit = np.divmod(steps.key, width)
    size = sizes[starts(counts)[case.hardware.kind_of(node)] + unit]
    for step in np.flatnonzero(_over(steps.total(floats(units["amount"])), size)):
        when = case.times[steps.first[step]]
        yield f"{name} {unit[step]} of node {node[step]} is over-committed at {when:.15g} s"


def _over(amount: Floats, capacity: Floats) -> Flags:
    return np.asarray(amount > capacity * (1 + 1e-9) + SLACK)
