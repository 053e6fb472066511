"""How full the site was, and how long its queue."""

from collections.abc import Callable

import polars as pl

from scheduler.energy.window import Window
from scheduler.figures import filtered, series, style
from scheduler.figures.style import Figure, Trace
from scheduler.figures.view import View
from scheduler.model.result import Result

Column = tuple[str, str, float, str]  # Of result.usage: its title, name, scale and colour.


def holds_gpus(result: Result) -> bool:
    return bool(result.inventory.gpus and result.usage["gpus"].max())


def utilisation(result: Result, view: View) -> Figure:
    columns = [("Cores held", "cores", 100 / result.inventory.cores, style.BLUE)]
    if holds_gpus(result):
        columns.append(("GPUs held", "gpus", 100 / result.inventory.gpus, style.GREEN))
    window = view.window(result, 2)
    traces = _traces(filtered.usage(result, view.only), window, columns, "{:.0f}%".format)
    return series.chart(view, window, 120, traces, range=[0, 104], dtick=25, ticksuffix="%")


def queue(result: Result, view: View) -> Figure:
    columns = [
        ("Jobs waiting", "waiting", 1.0, style.ORANGE),
        ("Jobs running", "running", 1.0, style.NEUTRAL),
    ]
    window = view.window(result, 2)
    traces = _traces(filtered.usage(result, view.only), window, columns, series.jobs)
    return series.chart(view, window, 120, traces, **series.jobs_axis(max(max(t["y"]) for t in traces)))


def _traces(
    usage: pl.DataFrame, window: Window, columns: list[Column], show: Callable[[float], str]
) -> list[Trace]:
    """The first column is filled and, where a pixel holds many steps, shown with its peaks."""
    traces: list[Trace] = []
    readings: list[series.Reading] = []
    times = usage["time_s"].to_numpy()
    for title, name, scale, colour in columns:
        edges, values, peak = series.reduced(times, usage[name].to_numpy(), window)
        values, peak = values * scale, None if peak is None else peak * scale
        main, mean = not traces, title if peak is None else f"{title}, mean"
        trace = (series.filled if main else series.line)(mean, edges, values, colour)
        trace["line"]["width"] = 1.5 if peak is None else 1
        traces.append(trace)
        readings.append((mean, series.resampled(edges, values, window), show))
        if peak is not None:
            readings.append((f"{title}, peak", peak, show))
            if main:
                traces.append(series.line("Peak", edges, peak, colour + "70", width=1))
    return [*traces, series.hover(window, readings)]
