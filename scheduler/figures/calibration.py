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
    for name, values, colour in (
        ("Measured", check.measured, style.BLUE),
        ("Model", check.model, style.ORANGE),
    ):
        known = ~np.isnan(values)
        curve = Curve(np.zeros(known.sum(), np.int64), fit.time_s[known], fit.until_s[known], values[known])
        mean = reduced(curve, window.edges, np.zeros(1, np.int64)).mean[0]
        traces.append(gpus.gapped(name, window, mean, colour))
        readings.append((name, mean, f"{{:,.1f}} {unit}".format))
    traces.append(series.hover(window, readings))
    scale = "tozero" if unit == "W" else "normal"
    figure = series.chart(view, window, 200, traces, ticksuffix=f" {unit}", rangemode=scale)
    held_out = {
        "type": "rect",
        "x0": max(float(fit.time_s[fit.split]), window.start_s),
        "x1": window.end_s,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "layer": "below",
        "fillcolor": style.NEUTRAL + "30",
        "line": {"width": 0},
        "label": {"text": "Held out", "textposition": "bottom left", "font": {"color": theme.ink}},
    }
    figure["layout"]["shapes"] = [held_out] if fit.time_s[fit.split] < window.end_s else []
    figure["layout"]["meta"] = {"period": style.period(window)}
    return figure
