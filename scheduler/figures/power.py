"""What the site drew, and how warm its exhaust was."""

import numpy as np

from scheduler.energy import thermal
from scheduler.energy.power import stacked
from scheduler.energy.ranges import floats
from scheduler.energy.window import Window
from scheduler.figures import series, style
from scheduler.figures.memo import per_result
from scheduler.figures.style import Figure
from scheduler.figures.view import View, extent
from scheduler.model import units
from scheduler.model.result import Result

HEIGHT = 220
MAP_ROWS = 64
MAP_PIXELS = 4  # The width of a heat map's cell.
MOST_STEPS = 30_000  # Of power. A window with more takes its temperatures from a map of the whole run,
FINE_COLUMNS = 16_384  # which has so many columns.


def power(result: Result, view: View) -> Figure:
    window = view.window(result, 2)
    stack = stacked(result, window, view.stack, most=len(style.SERIES))
    if not stack.names:
        return series.chart(view, window, HEIGHT, [], visible=False)
    edges, layers = stack.time_s, stack.watts[:, :-1]
    total = layers.sum(axis=0)
    cooled = view.stack == "component" and bool(result.power["facility_w"].max())
    # What belongs to no layer of equipment is grey: cooling on top, or racks' own draw under their nodes.
    colours = list(style.SERIES)
    if cooled or (view.stack != "component" and stack.names[0] == "Enclosures"):
        colours.insert(len(layers) - 1 if cooled else 0, style.NEUTRAL)
    traces = []
    sums = [("Equipment", total - layers[-1]), ("With cooling", total)] if cooled else [("Equipment", total)]
    for name, watts, colour in zip(map(style.label, stack.names), layers, colours, strict=False):
        layer = {"stackgroup": "site", "fillcolor": colour + ("70" if colour == style.NEUTRAL else "e0")}
        traces.append(series.line(name, edges, watts, colour, width=0) | layer)
        sums.append((name, watts))
    readings: list[series.Reading] = [
        (name, series.resampled(edges, watts, window), units.power) for name, watts in sums
    ]
    _, mean, peak = series.reduced(
        result.power["time_s"].to_numpy(), result.power["total_w"].to_numpy(), window
    )
    if peak is not None:
        # The stack then shows each pixel's highest instant, which alone would overstate the draw.
        traces = [trace | {"fillcolor": trace["fillcolor"][:7] + "80"} for trace in traces]
        traces.append(
            series.line("Mean (the stack shows peaks)", window.edges, mean, style.theme(view).ink, width=1)
        )
        readings[0] = ("Peak of equipment", readings[0][1], units.power)
        readings.insert(1, ("Mean of equipment", mean, units.power))
    cap = result.settings.power_cap
    if cap:
        name = f"Cap{' without cooling' * cooled}, {units.power(cap)}"
        traces.append(series.line(name, edges[[0, -1]], np.array([cap]), style.RED, width=2, dash="dash"))
    traces.append(series.hover(window, readings))
    return series.chart(view, window, HEIGHT, traces, **series.watts_axis(max(float(total.max()), cap or 0)))


def outlet_temperature(result: Result, view: View) -> Figure:
    window = view.window(result, MAP_PIXELS)
    outlet = _outlet(result, window)
    ramp = style.theme(view).heat
    return series.heat_map(view, window, outlet.names, outlet.values, "°C", ramp, (outlet.inlet_c, None))


def _outlet(result: Result, window: Window) -> thermal.Outlet:
    first, last = np.searchsorted(floats(result.power["time_s"]), (window.start_s, window.end_s))
    start_s, end_s = extent(result)
    columns = np.rint((window.edges - start_s) / (end_s - start_s) * FINE_COLUMNS).astype(int)
    if last - first <= MOST_STEPS or np.diff(columns).min() < MAP_PIXELS:
        return thermal.outlet(result, window, MAP_ROWS)
    # No peak is lost, and a cell's edges move by half a pixel at most.
    fine = _fine_outlet(result)
    return fine._replace(values=np.fmax.reduceat(fine.values[:, : columns[-1]], columns[:-1], axis=1))


@per_result
def _fine_outlet(result: Result) -> thermal.Outlet:
    return thermal.outlet(result, Window(*extent(result), FINE_COLUMNS), MAP_ROWS)
