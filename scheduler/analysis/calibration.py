"""Fits the simulator's GPU model to the first part of a log, and tries it on the rest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scheduler.energy.gpu import recurrence
from scheduler.energy.measured import lasting, values
from scheduler.energy.ranges import Floats
from scheduler.model.errors import InputError
from scheduler.model.site import Gpu
from scheduler.model.telemetry import METRICS, GpuLog, Telemetry

FITTED_SHARE = 0.7
LEAST_SAMPLES, MOST_SAMPLES = 30, 100_000
LEAST_SPREAD = 30  # In points of utilisation, between the five quietest and the five busiest samples.
LEAST_EXPLAINED = 0.25  # Of the variance, on the fitted part.
LEAST_WARMING_C = 3


class Check(NamedTuple):
    """Model against measurement. Errors are root mean squares."""

    measured: Floats
    model: Floats
    fitted_error: float
    held_out_error: float
    guess_error: float  # Held out, of always guessing the fitted part's mean.


@dataclass(frozen=True)
class Calibration:
    gpu: Gpu
    time_s: Floats
    until_s: Floats
    split: int  # The first sample that the fit did not see.
    power: Check
    energy_error: float  # Held out: the model's energy over the measured, less 1.
    temperature: Check | None
    notes: list[str]


def likeliest(log: Telemetry) -> int:
    """The GPU whose utilisation varies most."""
    spreads = [np.nan_to_num(values(gpu, "util")).std() * ("power" in gpu.readings) for gpu in log.gpus]
    return int(np.argmax(spreads))


def calibrate(log: Telemetry, number: int) -> Calibration:
    gpu, notes = log.gpus[number], []
    for metric, field in (("power", "power.draw"), ("util", "utilization.gpu")):
        if metric not in gpu.readings:
            what = METRICS[metric].title.lower()
            raise InputError(f"This GPU has no {what} readings. Record a log with nvidia-smi's {field}.")
    load, watts = values(gpu, "util") / 100, values(gpu, "power")
    rows = np.flatnonzero(~np.isnan(load + watts))
    if len(rows) < LEAST_SAMPLES:
        raise InputError(
            f"A fit needs {LEAST_SAMPLES} samples with utilisation and power, and this GPU has {len(rows)}."
        )
    if len(rows) > MOST_SAMPLES:
        rows = rows[-MOST_SAMPLES:]
        notes.append(f"Only the last {MOST_SAMPLES:,} samples are used.")
    times, load, watts = np.array(gpu.time_s, dtype=np.float64)[rows], load[rows], watts[rows]
    until, split = lasting(times, 1), round(len(rows) * FITTED_SHARE)
    idle, peak = _fit_power(load[:split], watts[:split])
    power = _check(watts, idle + (peak - idle) * load, split)
    if np.ptp(load[split:]) * 100 < LEAST_SPREAD:
        notes.append("Utilisation hardly varies in the held-out part, so its error speaks for one load only.")
    if load[:split].min() > 0.1 or load[:split].max() < 0.9:
        low, high = load[:split].min(), load[:split].max()
        notes.append(f"The fit saw {low:.0%} to {high:.0%} utilisation; beyond that, power is extrapolated.")
    heat = _Heat(times, until, values(gpu, "temp")[rows])
    try:
        if not log.timed:
            raise InputError("the log has no times (dmon prints them with -o DT)")
        thermal = heat.fit(watts, split)
    except InputError as error:
        notes.append(f"The thermal figures are not fitted, so a site assumes them: {error}.")
        thermal, temperature = {}, None
    else:
        # As in a simulation, nothing but utilisation goes in.
        temperature = _check(heat.celsius, heat.model(power.model, **thermal), split)
    seconds = (until - times)[split:]
    energy, measured = (float(each[split:] @ seconds) for each in (power.model, watts))
    fitted = Gpu(1, gpu.model, _memory(gpu), idle, peak, **thermal)
    return Calibration(fitted, times, until, split, power, energy / (measured or 1) - 1, temperature, notes)


def _memory(gpu: GpuLog) -> float | None:
    return max(filter(None, gpu.readings.get("mem", ())), default=None)


def _rms(errors: Floats) -> float:
    return float(np.sqrt(np.nanmean(errors**2)))


def _check(measured: Floats, model: Floats, split: int) -> Check:
    errors, guess = model - measured, np.nanmean(measured[:split])
    return Check(measured, model, _rms(errors[:split]), _rms(errors[split:]), _rms(measured[split:] - guess))


def _fit_power(load: Floats, watts: Floats) -> tuple[float, float]:
    low, high = np.sort(load)[[4, -5]] * 100
    if high - low < LEAST_SPREAD:
        raise InputError(
            f"In the first {FITTED_SHARE:.0%} of the log, utilisation stays within about "
            f"{low:.0f}% to {high:.0f}%, so idle and peak power cannot be told apart. "
            "Record the GPU both idle and busy."
        )
    swing, idle = np.polyfit(load, watts, 1)
    if (
        swing <= 0
        or idle < 0
        or _rms(idle + swing * load - watts) ** 2 >= (1 - LEAST_EXPLAINED) * watts.var()
    ):
        raise InputError(
            "Power does not rise in line with utilisation in this log, so the model would mislead. "
            "Record one GPU under one kind of work, with steady stretches of idle and of load."
        )
    return round(float(idle), 1), round(float(idle + swing), 1)


class _Heat:
    """The model runs freely from the first reading, and from the first after each gap in the log."""

    def __init__(self, times: Floats, until: Floats, celsius: Floats) -> None:
        self.celsius, self._seconds = celsius, np.diff(times, prepend=times[0])
        self._known = known = ~np.isnan(celsius)
        stretch = np.cumsum(np.append(0, until[:-1] < times[1:]))
        self._opens = np.zeros(len(times), dtype=bool)
        self._opens[np.flatnonzero(known)[np.diff(stretch[known], prepend=-1) > 0]] = True

    def _terms(self, watts: Floats, lag_s: float) -> tuple[Floats, Floats, Floats]:
        """Temperature is the first + base_c x the second + c_per_w x the third."""
        keep = np.where(self._opens, 0, np.exp(-self._seconds / lag_s))
        keep[0] = 0
        gain = np.where(self._opens, 0, 1 - keep)
        start = np.where(self._opens, self.celsius, 0)
        return recurrence(keep, start), recurrence(keep, gain), recurrence(keep, gain * np.roll(watts, 1))

    def model(self, watts: Floats, base_c: float, c_per_w: float, lag_s: float) -> Floats:
        start, base, slope = self._terms(watts, lag_s)
        return np.where(self._opens.cumsum() > 0, start + base_c * base + c_per_w * slope, np.nan)

    def fit(self, watts: Floats, split: int) -> dict[str, float]:
        seen = np.flatnonzero(self._known[:split])
        if len(seen) < LEAST_SAMPLES * FITTED_SHARE or not self._known[split:].any():
            raise InputError("the log has too few temperature readings (nvidia-smi's temperature.gpu)")
        if np.ptp(self.celsius[seen]) < LEAST_WARMING_C:
            raise InputError(f"the temperature moves by less than {LEAST_WARMING_C} °C")

        def solve(lag_s: float) -> tuple[float, float, float]:
            start, *terms = (term[seen] for term in self._terms(watts, lag_s))
            matrix, wanted = np.column_stack(terms), self.celsius[seen] - start
            base, slope = solution = np.linalg.lstsq(matrix, wanted)[0]
            return _rms(matrix @ solution - wanted), float(base), float(slope)

        # For a given lag the rest is linear, so only the lag is searched, on ever finer grids.
        low, high = float(np.median(self._seconds[1:split])) / 2, float(self._seconds[:split].sum())
        for stage, points in enumerate((20, 7, 7, 7)):
            lags = np.geomspace(low, high, points)
            best = int(np.argmin([solve(lag)[0] for lag in lags]))
            if not stage and best in (0, points - 1):
                raise InputError(
                    "the log is too short to show the lag" if best else "samples are too far apart"
                )
            low, high = lags[max(best - 1, 0)], lags[min(best + 1, points - 1)]
        error, base, slope = solve(lags[best])
        if (
            not (0 < slope < 100 and -100 < base < 200)
            or error**2 >= (1 - LEAST_EXPLAINED) * self.celsius[seen].var()
        ):
            raise InputError("the temperature does not follow the power")
        return {
            "base_c": round(base, 1),
            "c_per_w": float(f"{slope:.3g}"),
            "lag_s": float(f"{lags[best]:.3g}"),
        }
