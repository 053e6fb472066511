"""A result's power over a window, stacked by component, rack or node."""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from scheduler.energy.draw import Draw
from scheduler.energy.hardware import Hardware
from scheduler.energy.ranges import Floats, Ints, cover, cut, floats, locate
from scheduler.energy.window import Window, peak_steps, row_name, rows_of
from scheduler.model.inventory import Inventory
from scheduler.model.result import Result

_COMPONENTS = {
    "enclosures_w": "Enclosures",
    "nodes_w": "Nodes",
    "processors_w": "Processors",
    "gpus_w": "GPUs",
    "fans_w": "Fans",
    "facility_w": "Cooling and losses",
}


class Stack(NamedTuple):
    """Step series: each point holds until the next, and the last closes them."""

    time_s: Floats
    names: list[str]
    watts: Floats  # [name, point]


def stacked(
    result: Result, window: Window, by: Literal["component", "rack", "node"], most: int = 12
) -> Stack:
    """Exact if the window has no more steps than pixels. Else each pixel shows its moment of highest draw.

    Past `most` racks or nodes, neighbours share a layer. Only "component" includes cooling.
    """
    times = floats(result.power["time_s"])
    start, end = np.clip([window.start_s, window.end_s], times[0], times[-1])
    if end <= start:
        return Stack(np.zeros(0), [], np.zeros((0, 0)))
    first, last = np.searchsorted(times, start, side="right") - 1, np.searchsorted(times, end)
    if last - first <= window.pixels:
        steps, time_s = np.arange(first, last), times[first : last + 1].clip(start, end)
    else:
        window = Window(start, end, window.pixels)
        steps, time_s = peak_steps(times, floats(result.power["total_w"]), window), window.edges
    steps = np.append(steps, steps[-1])
    if by == "component":
        shown = [name for name in _COMPONENTS if result.power[name].max()]
        watts = np.array([floats(result.power[name])[steps] for name in shown]).reshape(-1, len(steps))
        return Stack(time_s, [_COMPONENTS[name] for name in shown], watts)

    names, edges = _layers(result.inventory, by, most)
    moments, point = np.unique(times[steps], return_inverse=True)
    watts = _of_nodes(result, np.append(moments, np.inf), edges)[:, point]
    # A group's own draw goes to the layer that holds all of it, if there is one.
    shared = 0.0
    for enclosure in result.inventory.enclosures:
        if enclosure.group.watts:
            low, high = locate(edges, np.array([enclosure.first, enclosure.end - 1]))
            if by == "rack" and low == high:
                watts[low] += enclosure.group.watts
            else:
                shared += enclosure.group.watts
    if shared:
        return Stack(time_s, ["Enclosures", *names], np.vstack([np.full(len(steps), shared), watts]))
    return Stack(time_s, names, watts)


def _layers(site: Inventory, by: str, most: int) -> tuple[list[str], Ints]:
    names, edges = _racks(site) if by == "rack" else (site.names, np.arange(site.nodes + 1))
    rows = rows_of(len(names), most)
    return [row_name(names[first], names[end - 1]) for first, end in pairwise(rows)], edges[rows]


def _racks(site: Inventory) -> tuple[list[str], Ints]:
    """The groups of the kind "rack", or else the innermost groups, and the nodes between them."""
    groups = [group for group in site.enclosures if group.end > group.first]
    racks = [group for group in groups if group.group.kind.casefold() == "rack"] or groups
    names, edges = [], [0]

    def loose(end: int) -> None:
        if end > edges[-1]:
            names.append(row_name(site.names[edges[-1]], site.names[end - 1]))
            edges.append(end)

    for rack in racks:
        if rack.first >= edges[-1]:
            loose(rack.first)
            names.append(rack.name)
            edges.append(rack.end)
    loose(site.nodes)
    return names, np.array(edges)


def _of_nodes(result: Result, times: Floats, edges: Ints) -> Floats:
    """[layer, moment]: the draw of the nodes between each two edges."""
    draw = Draw(Hardware(result.inventory), result.schedule, times, fans=result.settings.fans)
    layers, size = len(edges) - 1, len(times)
    watts = np.repeat(np.add.reduceat(draw.hardware.every_node(draw.idle.sum(axis=0)), edges[:-1]), size)
    for blocks in draw.blocks:
        row, layer, first, end = cut(blocks.first, blocks.end, edges)
        extra = blocks.extra.sum(axis=0)[row] * (end - first)
        watts += cover(
            layer * size + blocks.since[row], layer * size + blocks.until[row], extra, layers * size
        )
    return watts.reshape(layers, size).clip(0)
