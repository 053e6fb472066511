"""GPU metrics of a run or of a measured log: a map of the fleet, and lines of all, a node or one GPU."""

from collections.abc import Callable
from functools import partial

import numpy as np

from scheduler.energy.fleet import Fleet
from scheduler.energy.gpu import Simulated
from scheduler.energy.ranges import Floats, locate
from scheduler.energy.window import Window, row_name, rows_of
from scheduler.figures import series, style
from scheduler.figures.memo import per_result
from scheduler.figures.power import MAP_PIXELS, MAP_ROWS
from scheduler.figures.style import Figure
from scheduler.figures.view import View, extent
from scheduler.model.result import Result
from scheduler.model.telemetry import METRICS

# The metrics that have a chart of lines, in the page's order, with their colours.
LINES = {
    "util": style.BLUE,
    "usedmem": style.GREEN,
    "power": style.ORANGE,
    "temp": style.RED,
    "memutil": style.PINK,
    "fan": style.SKY,
    "ecc1err": style.SERIES[6],
    "ecc2err": style.SERIES[6],
}
_CEILINGS = {"util": "allocated", "usedmem": "mem"}  # Drawn above the metric: the gap is what goes unused.

Span = tuple[float, float]
Builder = Callable[[Fleet, Span, View], Figure]

simulated = per_result(Simulated)


def builders(fleet: Fleet) -> dict[str, Builder]:
    """An error count that stays at 0 gets no lines."""
    shown = [
        m for m in LINES if m in fleet.metrics and (not METRICS[m].counts or fleet.curve(m).target.any())
    ]
    lines = {f"gpu_{metric}": partial(gpu_lines, metric=metric) for metric in shown}
    return {"gpu_map": gpu_map, **lines}


def run_builders(result: Result) -> dict[str, Callable[[Result, View], Figure]]:
    return {name: partial(_of_run, build) for name, build in builders(simulated(result)).items()}


def _of_run(build: Builder, result: Result, view: View) -> Figure:
    return build(simulated(result), extent(result), view)


def map_metrics(fleet: Fleet) -> list[str]:
    """The first is the default."""
    return [metric for metric in dict.fromkeys([*LINES, *METRICS]) if metric in fleet.metrics]


def _unit(metric: str) -> tuple[str, float]:
    unit = METRICS[metric].unit
    return ("GB", 1 / 1024) if unit == "MB" else (unit, 1)


def gpu_map(fleet: Fleet, span: Span, view: View) -> Figure:
    """Past MAP_ROWS GPUs, neighbours share a row."""
    window, theme = view.within(span, MAP_PIXELS), style.theme(view)
    metric = view.metric if view.metric in fleet.metrics else map_metrics(fleet)[0]
    bands, warm = rows_of(len(fleet), MAP_ROWS), metric == "temp"
    cells = fleet.cells(metric, window.edges, locate(bands, np.arange(len(fleet))))
    unit, factor = _unit(metric)
    values = (cells.highest if warm or METRICS[metric].counts else cells.mean) * factor
    coldest = float(np.nan_to_num(np.fmin.reduce(values, None)))
    scale = (coldest if warm else 0, 100 if unit == "%" else None)
    firsts = bands[:-1]
    names = list(map(row_name, map(fleet.name, firsts), map(fleet.name, bands[1:] - 1)))
    ramp = theme.heat if warm else theme.ramp
    # A row's label is the name of its first GPU; the pointer gives the range.
    figure = series.heat_map(view, window, names, values, unit, ramp, scale, lambda n: fleet.name(firsts[n]))
    figure["data"][0]["hoverongaps"] = False
    if fleet.measured:
        figure["data"][0]["ygap"], figure["layout"]["plot_bgcolor"] = 0, theme.faint
    places = [{"host": int(fleet.host[first]), "gpu": int(fleet.unit[first])} for first in firsts]
    figure["layout"]["meta"] = {"gpus": places, "period": style.period(window)}
    return figure


def gpu_lines(fleet: Fleet, span: Span, view: View, metric: str) -> Figure:
    """The mean and the highest value of the chosen GPUs."""
    window, (unit, factor) = view.within(span, 2), _unit(metric)
    chosen = np.ones(len(fleet), dtype=bool)
    for wanted, numbers in ((view.host, fleet.host), (view.gpu, fleet.unit)):
        if wanted is not None and (chosen & (numbers == wanted)).any():
            chosen &= numbers == wanted
    rows, count = chosen.astype(np.int64) - 1, int(chosen.sum())
    whose = (
        f" of {style.label(fleet.name(int(chosen.argmax())))}" if count == 1 else f", mean of {count:,} GPUs"
    )
    highest, mean = (each[0] for each in fleet.cells(metric, window.edges, rows))
    lines = {METRICS[metric].title + whose * (len(fleet) > 1): mean}
    if (ceiling := _CEILINGS.get(metric, "")) in fleet.metrics:
        lines[METRICS[ceiling].title] = fleet.cells(ceiling, window.edges, rows).mean[0]
    elif not np.allclose(highest, mean, equal_nan=True):
        lines["Highest"] = highest
    return _chart(view, window, {name: each * factor for name, each in lines.items()}, unit, LINES[metric])


def _chart(view: View, window: Window, lines: dict[str, Floats], unit: str, colour: str) -> Figure:
    """The first is in colour, and the others are grey."""
    (name, values), *others = lines.items()
    traces = [gapped(name, window, values, style.NEUTRAL, 1) for name, values in others]
    traces += [_area(window, values, colour)] * (unit != "°C")  # 0 °C is nothing special.
    traces.append(gapped(name, window, values, colour) | {"legendrank": 1})
    suffix = unit if unit in ("%", "") else f" {unit}"
    show = f"{{:,.1f}}{suffix}".format
    traces.append(series.hover(window, [(name, values, show) for name, values in lines.items()]))
    flat = not any(np.nan_to_num(values).any() for values in lines.values())
    scale: dict[str, object] = {"range": [0, 100 if unit == "%" else 1]} if flat else {}
    scale["rangemode"] = "normal" if unit == "°C" else "tozero"
    return series.chart(view, window, 84, traces, ticksuffix=suffix, nticks=4, **scale)


def gapped(name: str, window: Window, values: Floats, colour: str, width: float = 1.5) -> style.Trace:
    """Both ends of each pixel, so that a value between two gaps is still a line."""
    trace = series.line(name, window.edges, values, colour, width)
    return trace | {"x": np.repeat(trace["x"], 2)[1:-1].tolist(), "y": np.repeat(trace["y"][:-1], 2).tolist()}


def _area(window: Window, values: Floats, colour: str) -> style.Trace:
    """Apart from its line, as Plotly would fill across a gap."""
    return series.filled("", window.edges, np.nan_to_num(values), colour) | {
        "line": {"shape": "hv", "width": 0},
        "showlegend": False,
    }
