"""GPU metrics, under the names that Moab gives them, and a log of measured ones."""

from itertools import pairwise
from typing import NamedTuple

from scheduler.model.base import Record
from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_AMOUNT, MAX_GPUS_A_NODE, MAX_MEMORY_MB, MAX_SECONDS, within

MAX_SAMPLES = 1_000_000


class Metric(NamedTuple):
    title: str
    unit: str
    most: float
    least: float = 0
    counts: bool = False  # A count or a flag, of which a mean would make no sense.


# Moab's name is the key after `gpuX_`. The last two are ours.
METRICS = {
    "fan": Metric("Fan speed", "%", 200),  # A driver may ask for more than the rated speed.
    "mem": Metric("Memory size", "MB", MAX_MEMORY_MB),
    "usedmem": Metric("Memory in use", "MB", MAX_MEMORY_MB),
    "util": Metric("Utilisation", "%", 100),
    "memutil": Metric("Memory activity", "%", 100),
    "ecc": Metric("ECC mode", "", 1, counts=True),
    "ecc1err": Metric("Single-bit errors", "", MAX_AMOUNT, counts=True),
    "ecc2err": Metric("Double-bit errors", "", MAX_AMOUNT, counts=True),
    "temp": Metric("Temperature", "°C", 200, -100),
    "power": Metric("Power", "W", 10_000),
    "allocated": Metric("Held by jobs", "%", 100),
}


class GpuLog(Record, frozen=True):
    """One GPU's samples. Each metric has a value for each time, and None is a missing one."""

    time_s: tuple[float, ...]
    readings: dict[str, tuple[float | None, ...]]
    node: str = ""
    index: int = 0
    model: str = ""

    def __post_init__(self) -> None:
        within("index", self.index, 0, MAX_GPUS_A_NODE - 1)
        if not self.time_s or not all(before < after for before, after in pairwise(self.time_s)):
            raise InputError("a GPU needs at least one time, each later than the last", field="time_s")
        for time in (self.time_s[0], self.time_s[-1]):
            within("time_s", time, 0, MAX_SECONDS)
        for name, values in self.readings.items():
            if name not in METRICS:
                raise InputError(f"{name} is no metric; choose from {', '.join(METRICS)}", field="readings")
            if len(values) != len(self.time_s):
                raise InputError(f"{name} needs a value, or null, for each time", field="readings")
            for value in set(values):
                within(name, value, METRICS[name].least, METRICS[name].most)


class Telemetry(Record, frozen=True):
    gpus: tuple[GpuLog, ...]
    name: str = ""
    epoch_s: float | None = None  # The Unix time of second 0.
    timed: bool = True  # False: the log has no times, so samples are numbered as if a second apart.

    def __post_init__(self) -> None:
        within("the number of samples", self.samples, 1, MAX_SAMPLES)
        within("epoch_s", self.epoch_s, 0, MAX_SECONDS)
        if len({(gpu.node, gpu.index) for gpu in self.gpus}) < len(self.gpus):
            raise InputError("a GPU is listed twice", field="gpus")
        if not all(gpu.readings for gpu in self.gpus):
            raise InputError("a GPU has no readings", field="gpus")

    @property
    def samples(self) -> int:
        return sum(len(gpu.time_s) for gpu in self.gpus)
