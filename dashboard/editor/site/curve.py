"""A node's power against its load, as lines for an SVG."""

from typing import Any

from scheduler.energy import models
from scheduler.figures.style import BLUE, GREEN, ORANGE, round_step
from scheduler.model import units
from scheduler.model.site import Node

WIDTH, HEIGHT = 340, 130  # Of the plot, inside its labels.


def lines(node: Node) -> list[tuple[str, str, list[float]]]:
    """Each line's name, colour and watts at evenly spaced loads. The node's defaults are filled in."""
    steps = max(len(node.curve_w) - 1, 1)
    loads = [step / steps for step in range(steps + 1)]
    top = [models.node_watts(node, load) for load in loads]
    found = [("Cores busy, GPUs idle" if node.gpus else "Cores busy", BLUE, top)]
    if node.gpus:
        gpus = models.gpus_bound_watts(node, node.gpu_count)
        both = [watts + load * gpus for watts, load in zip(top, loads, strict=True)]
        found.insert(0, ("Cores and GPUs busy", ORANGE, both))
    if slowest := max(len(processor.levels()[1:]) for processor in node.processors):
        found.append(("Slowest P-state", GREEN, [models.node_watts(node, load, slowest) for load in loads]))
    return found


def drawing(node: Node) -> dict[str, Any]:
    found = lines(node)
    highest = max(1, *(max(watts) for _, _, watts in found))
    step = round_step(highest / 5)
    ticks = [n * step for n in range(int(-(-highest // step)) + 1)]

    def y(watts: float) -> str:
        return f"{HEIGHT * (1 - watts / ticks[-1]):.1f}"

    return {
        "lines": [
            {
                "name": name,
                "colour": colour,
                "range": f"{units.power(watts[0])} to {units.power(watts[-1])}",
                "points": " ".join(f"{WIDTH * n / (len(watts) - 1):.1f},{y(w)}" for n, w in enumerate(watts)),
            }
            for name, colour, watts in found
        ],
        "powers": [(y(tick), units.power(tick)) for tick in ticks],
        "loads": [(WIDTH * percent // 100, f"{percent}%") for percent in range(0, 101, 25)],
    }
