"""The GPUs of a run, with each metric estimated from its schedule. docs/gpus.md states the models."""

from functools import cached_property

import numpy as np

from scheduler.energy.draw import during, gpu_holds
from scheduler.energy.fleet import Curve, Fleet
from scheduler.energy.hardware import Hardware
from scheduler.energy.ranges import Floats, Ints, Overlay, floats, ints, members
from scheduler.model.result import Result
from scheduler.model.schedule import Schedule
from scheduler.model.telemetry import METRICS

FAN_FLOOR, FAN_RISE = 30, 50  # In percent: at the base temperature, and more at that of peak power.
MEMORY_ACTIVITY = 0.5  # Of utilisation.
_ECC_SLOTS, _ECC_DRAWS = 1000, 1_000_000  # Errors are drawn for each slot of time; a huge fleet has fewer.


class Simulated(Fleet):
    """It keeps no hold on the result, so that it can be remembered for as long as that lives."""

    measured = False

    def __init__(self, result: Result) -> None:
        self._hardware = Hardware(result.inventory)
        self._schedule, self._settings = result.schedule, result.settings
        self._times = floats(result.power["time_s"])
        self._nodes, self.unit = self._hardware.gpu_place(np.arange(result.inventory.gpus))
        nodes, self.host = np.unique(self._nodes, return_inverse=True)
        self.hosts = [result.inventory.names[node] for node in nodes]
        self.metrics = list(METRICS)
        self.span = (float(self._times[0]), float(self._times[-1])) if len(self._times) else (0, 0)
        self._curves: dict[str, Curve] = {}

    @cached_property
    def _steps(self) -> "_Steps":
        return _Steps(self._hardware, self._schedule, self._times, self._nodes)

    def curve(self, metric: str) -> Curve:
        if metric not in self._curves:
            self._curves[metric] = (
                self._ecc(metric) if metric.startswith("ecc") else self._steps.curve(metric)
            )
        return self._curves[metric]

    def _ecc(self, metric: str) -> Curve:
        """ECC is on and corrects every error. Those come from a Poisson process, and show in mid-slot."""
        start, end = self.span
        if metric != "ecc1err" or not self._settings.ecc_rate:
            ones = np.ones(len(self))
            return Curve(np.arange(len(self)), start * ones, end * ones, ones * (metric == "ecc"))
        slots = int(np.clip(_ECC_DRAWS // max(len(self), 1), 1, _ECC_SLOTS))
        width = (end - start) / slots
        random = np.random.default_rng(self._settings.seed)
        drawn = random.poisson(self._settings.ecc_rate * width / 86_400, (len(self), slots))
        errors = np.column_stack([np.zeros(len(self)), drawn])
        gpu, slot = np.nonzero((errors > 0) | (np.arange(slots + 1) == 0))
        since = start + np.maximum(slot - 0.5, 0) * width
        until = np.where(np.roll(slot, -1) == 0, end, np.roll(since, -1))
        return Curve(gpu, since, until, errors.cumsum(axis=1)[gpu, slot])


class _Steps:
    """Each GPU's stretches of steady load, from the first submission to the last end."""

    def __init__(self, hardware: Hardware, schedule: Schedule, times: Floats, nodes: Ints) -> None:
        self._hardware, gpus = hardware, np.arange(len(nodes))
        self._holds = holds = gpu_holds(hardware, schedule.units, during(schedule.loads, times))
        states = during(schedule.node_states, times)
        state, off = members(*(np.searchsorted(nodes, ints(states["node"]) + n) for n in (0, 1)))
        self._offs, self._count = len(off), len(gpus)
        self._steps = steps = Overlay(
            np.concatenate([holds.gpu, off, gpus]),
            np.concatenate([holds.since, ints(states["since"])[state], np.zeros_like(gpus)]),
            np.concatenate([holds.until, ints(states["until"])[state], np.full_like(gpus, len(times) - 1)]),
        )
        self._start, self._stop = times[steps.first], times[steps.end]
        self._card = hardware.card_of(*hardware.gpu_place(steps.key))
        self._on = 1 - self._total(np.zeros(len(holds.gpu)), while_off=1)

    def _total(self, of_holds: Floats, while_off: float = 0) -> Floats:
        parts = [of_holds, np.full(self._offs, while_off), np.zeros(self._count)]
        return self._steps.total(np.concatenate(parts))

    def _figure(self, name: str) -> Floats:
        return self._hardware.each_card(lambda gpu: getattr(gpu, name))[self._card]

    def curve(self, metric: str) -> Curve:
        if metric not in ("temp", "fan"):
            return Curve(self._steps.key, self._start, self._stop, self._level(metric))
        # The heat in a GPU is its power, lagged. It starts from the steady idle state.
        watts, lag = self._level("power"), self._figure("lag_s").clip(1e-9)
        opens = np.diff(self._steps.key, prepend=-1) != 0
        keep = np.where(opens, 0, np.roll(np.exp((self._start - self._stop) / lag), 1))
        gap = (
            recurrence(keep, np.where(opens, self._figure("idle_w"), np.roll(watts, 1) * (1 - keep))) - watts
        )
        if metric == "temp":
            base, slope = self._figure("base_c"), self._figure("c_per_w")
        else:
            base, slope = FAN_FLOOR * self._on, FAN_RISE * self._on / self._figure("peak_w").clip(1e-9)
        return Curve(self._steps.key, self._start, self._stop, base + slope * watts, slope * gap, lag)

    def _level(self, metric: str) -> Floats:
        holds = self._holds
        match metric:
            case "allocated":
                return 100 * self._total(holds.amount)
            case "util":
                return 100 * self._total(holds.used)
            case "memutil":
                return MEMORY_ACTIVITY * self._level("util")
            case "mem":
                return self._figure("memory_mb")
            case "usedmem":
                return self._figure("memory_mb") * self._total(holds.memory)
            case "power":
                return self._on * self._figure("idle_w") + self._total(holds.extra_w)
        raise KeyError(metric)


def recurrence(keep: Floats, add: Floats) -> Floats:
    """x[i] = keep[i] x[i - 1] + add[i], with keep[0] = 0, by doubling the reach until the past fades."""
    keep, value, reach = keep.copy(), add.copy(), 1
    while keep.max(initial=0) > 1e-16:
        value[reach:] += keep[reach:] * value[:-reach]
        keep[reach:] *= keep[:-reach].copy()
        reach *= 2
    return value
