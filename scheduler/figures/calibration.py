"""A calibrated model against the measurement."""

from collections.abc import Callable
from functools import partial

import numpy as np

from scheduler.analysis.calibration import Calibration, Check
from scheduler.energy.fleet import Curve, reduced
from scheduler.figures import gpus, series, style
from scheduler.figures.style import Figure
from scheduler.figures.view import View


def builders(fit: Calibration) -> dict[str, Callable[[View], Figure]]:
    checks = {"fit_power": (fit.power, "W"), "fit_temp": (fit.temperature, "°C")}
    return {name: partial(_against, fit, check, unit) for name, (check, unit) in checks.items() if check}


def _against(fit: Calibration, check: Check, unit: str, view: View) -> Figure:
    window, theme = view.within((fit.time_s[0], fit.until_s[-1]), 2), style.theme(view)
    readings: list[series.Reading] = []
    traces = []
    for name, values, colour, width in (
        ("Measured", check.measured, style.BLUE, 2),
        ("Fit to the whole log", check.fitted, theme.muted, 1),
        ("Held out", check.held_out, style.ORANGE, 1.5),
    ):
        known = ~np.isnan(values)
        curve = Curve(np.zeros(known.sum(), np.int64), fit.time_s[known], fit.until_s[known], values[known])
        mean = reduced(curve, window.edges, np.zeros(1, np.int64)).mean[0]
        traces.append(gpus.gapped(name, window, mean, colour, width))
        readings.append((name, mean, f"{{:,.1f}} {unit}".format))
    traces.append(series.hover(window, readings))
    scale = "tozero" if unit == "W" else "normal"
    figure = series.chart(view, window, 200, traces, ticksuffix=f" {unit}", rangemode=scale)
    border = {
        "type": "line",
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": theme.muted, "width": 1, "dash": "dot"},
    }
    figure["layout"]["shapes"] = [border | {"x0": time, "x1": time} for time in fit.borders_s.tolist()]
    figure["layout"]["meta"] = {"period": style.period(window)}
    return figure
