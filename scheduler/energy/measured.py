"""The GPUs of a telemetry log."""

import numpy as np

from scheduler.energy.fleet import Curve, Fleet
from scheduler.energy.ranges import Floats
from scheduler.model.telemetry import METRICS, GpuLog, Telemetry

SILENCE = 5  # After so many of its usual intervals without a sample, a GPU has a gap.
SNAPSHOT_S = 60  # How long a GPU's only sample holds.


def lasting(times: Floats, alone_s: float) -> Floats:
    """Until when each sample holds: the next one, or for the usual interval before a gap and at the end."""
    gaps = np.diff(times)
    usual = float(np.quantile(gaps, 0.5, method="lower")) if len(gaps) else alone_s
    return np.append(np.where(gaps > SILENCE * usual, times[:-1] + usual, times[1:]), times[-1] + usual)


def values(gpu: GpuLog, metric: str) -> Floats:
    """NaN where missing."""
    return np.array(gpu.readings.get(metric) or [None] * len(gpu.time_s), dtype=np.float64)


class Measured(Fleet):
    measured = True

    def __init__(self, log: Telemetry) -> None:
        self.log = log
        numbers = {node: n for n, node in enumerate(dict.fromkeys(gpu.node for gpu in log.gpus))}
        self.hosts = list(numbers)
        self.host = np.array([numbers[gpu.node] for gpu in log.gpus])
        self.unit = np.array([gpu.index for gpu in log.gpus])
        self.metrics = [metric for metric in METRICS if any(metric in gpu.readings for gpu in log.gpus)]
        times = [np.array(gpu.time_s, dtype=np.float64) for gpu in log.gpus]
        self._gpu = np.repeat(np.arange(len(times)), [len(each) for each in times])
        self._start = np.concatenate(times)
        self._stop = np.concatenate([lasting(each, SNAPSHOT_S if log.timed else 1) for each in times])
        if len(self._start) == len(log.gpus):
            self.reported_s = self._start[np.unique(self.host, return_index=True)[1]]
            # Nodes report at different times, and each report stands until the snapshot is taken.
            self._stop[:] = self._stop.max() + np.ptp(self._start) / 4
        self._curves: dict[str, Curve] = {}
        self.span = float(self._start.min()), float(self._stop.max())

    def curve(self, metric: str) -> Curve:
        if metric not in self._curves:
            read = np.concatenate([values(gpu, metric) for gpu in self.log.gpus])
            known = ~np.isnan(read)
            self._curves[metric] = Curve(self._gpu[known], self._start[known], self._stop[known], read[known])
        return self._curves[metric]
