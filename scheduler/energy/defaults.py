"""Figures for hardware that comes without any. docs/models.md gives the source of each."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from scheduler.hardware.catalogue import card_for, on_and_off
from scheduler.model.site import Gpu, Group, Node, Site, with_nodes

CORE_IDLE_W, CORE_PEAK_W = 1.1, 5.8
GPU_IDLE_SHARE = 0.15  # Of the peak draw, where only that is known.
GPU_BASE_C, GPU_RISE_C, GPU_LAG_S = 44.0, 26.0, 22.0  # The rise is that at peak draw.


def fill(site: Site) -> tuple[Site, tuple[str, ...], list[str]]:
    """The site with defaults filled in, which of "nodes" and "gpus" have assumed power, and notes."""
    parts = list(_walk(site.children))
    nodes = [part for part in parts if isinstance(part, Node)]
    gpus = [gpu for node in nodes for gpu in node.gpus]
    bare = not any(has_power(part) for part in parts)
    assumed, notes = [], []
    if bare:
        assumed.append("nodes")
        notes.append(
            f"The site gives no power figures for its nodes, so these are assumed: {CORE_IDLE_W} W a core "
            f"when idle and {CORE_PEAK_W} W at full load."
        )
    elif not all(has_power(node) for node in nodes):
        notes.append("Some nodes have no power figures while other parts of the site do; they count as 0 W.")
    if unknown := [gpu for gpu in gpus if gpu.idle_w is None or gpu.peak_w is None]:
        assumed.append("gpus")
        figures = sorted(
            {f"{g.model or 'unnamed model'} {g.idle_w:g} to {g.peak_w:g} W" for g in map(_gpu, unknown)}
        )
        notes.append(f"GPU power is assumed: {', '.join(figures)}.")
    if any(gpu.memory_mb is None for gpu in gpus):
        notes.append("GPU memory is assumed where the site does not give it.")
    if any(None in (gpu.base_c, gpu.c_per_w, gpu.lag_s) for gpu in gpus):
        notes.append("GPU temperatures follow an assumed thermal profile where the site gives none.")
    filled = with_nodes(site, lambda n: replace(_node(n) if bare else n, gpus=tuple(map(_gpu, n.gpus))))
    return filled, tuple(assumed), notes


def _walk(children: tuple[Group | Node, ...]) -> Iterator[Group | Node]:
    for child in children:
        yield child
        if isinstance(child, Group):
            yield from _walk(child.children)


def has_power(part: Group | Node) -> bool:
    if isinstance(part, Group):
        return bool(part.watts)
    return (
        bool(part.curve_w)
        or any(state.watts for state in part.states)
        or any(processor.idle_w is not None or processor.pstates for processor in part.processors)
    )


def _node(node: Node) -> Node:
    idle = CORE_IDLE_W * node.cores
    return replace(node, curve_w=(idle, CORE_PEAK_W * node.cores), states=node.states or on_and_off(idle))


def _gpu(gpu: Gpu) -> Gpu:
    card = card_for(gpu.model)
    peak = max(card.peak_w, gpu.idle_w or 0) if gpu.peak_w is None else gpu.peak_w
    idle = card.idle_w if card.idle_w and gpu.peak_w is None else GPU_IDLE_SHARE * peak
    named = re.search(r"(?<!\d)(\d{1,3}) ?GB", gpu.model, re.I)
    defaults = {
        "memory_mb": 1024.0 * (int(named[1]) if named else card.memory_gb),
        "idle_w": idle,
        "peak_w": peak,
        "base_c": GPU_BASE_C,
        "c_per_w": GPU_RISE_C / max(peak, 1),
        "lag_s": GPU_LAG_S,
    }
    return replace(gpu, **{name: value for name, value in defaults.items() if getattr(gpu, name) is None})
