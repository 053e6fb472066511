"""GPU utilisation, memory, power and temperature: of the fleet, or of one GPU."""

import numpy as np

from scheduler.energy import gpu
from scheduler.energy.window import rows_of
from scheduler.figures import series, style
from scheduler.figures.power import MAP_PIXELS, MAP_ROWS
from scheduler.figures.style import Figure
from scheduler.figures.view import View
from scheduler.model.result import Result

# Each metric's title, unit, factor to that unit, and colour.
SHOWN = {
    "utilization": ("Utilisation", "%", 1, style.BLUE),
    "memory": ("Memory", "GB", 1 / 1024, style.GREEN),
    "power": ("Power", "W", 1, style.ORANGE),
    "temperature": ("Temperature", "°C", 1, style.RED),
}


def gpu_map(result: Result, view: View) -> Figure:
    window, theme = view.window(result, MAP_PIXELS), style.theme(view)
    fleet = gpu.fleet(result, window, view.metric, rows=MAP_ROWS)
    _, unit, factor, _ = SHOWN[view.metric]
    values = fleet.values * factor
    warm = view.metric == "temperature"
    scale = (float(np.fmin.reduce(values, None)) if warm else 0, 100 if unit == "%" else None)
    figure = series.heat_map(
        view, window, fleet.names, values, unit, theme.heat if warm else theme.ramp, scale
    )
    figure["layout"]["meta"] = {"gpus": [int(first) for first in fleet.first]}
    return figure


def gpu_lines(result: Result, view: View, metric: str) -> Figure:
    """The fleet's mean and highest value, or the chosen GPU's."""
    window = view.window(result, 2)
    title, unit, factor, colour = SHOWN[metric]
    if view.gpu is not None and view.gpu < result.inventory.gpus:
        name = style.label(gpu.names(result, [view.gpu])[0])
        single = gpu.single(result, window, view.gpu)
        lines = {f"{title} of {name}": single[metric]}
        held = single["allocated"]
    else:
        fleet = gpu.fleet(result, window, metric, rows=1)
        lines = {f"{title}, mean GPU": fleet.mean, "Highest": fleet.max}
        held = gpu.fleet(result, window, "allocated", rows=1).mean if metric == "utilization" else fleet.mean
    if metric == "utilization":
        # The highest is nearly always 100%. What matters is the gap between held and used.
        lines.pop("Highest", None)
        lines["Held by jobs"] = held
    (name, values), *others = lines.items()
    traces = [series.filled(name, window.edges, values * factor, colour)]
    traces += [series.line(name, window.edges, values * factor, style.NEUTRAL, 1) for name, values in others]
    suffix = unit if unit == "%" else f" {unit}"
    show = f"{{:,.1f}}{suffix}".format
    traces.append(series.hover(window, [(name, values * factor, show) for name, values in lines.items()]))
    return series.chart(view, window, 84, traces, ticksuffix=suffix, nticks=4)


def gpu_choices(result: Result) -> list[tuple[int, str]]:
    """The number and name of each GPU. Of a large fleet, those at which a row of the map begins."""
    if not result.inventory.gpus:
        return []
    numbers = rows_of(result.inventory.gpus, MAP_ROWS)[:-1].tolist()
    return list(zip(numbers, gpu.names(result, numbers), strict=True))
