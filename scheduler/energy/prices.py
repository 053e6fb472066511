"""The price and the carbon intensity of electricity over a workload's clock."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scheduler.model.scenario import Scenario

JOULES_A_KWH = 3.6e6


@dataclass(frozen=True)
class Rates:
    """A step function per kWh. Unless it repeats, its first and last values hold outside it."""

    times: NDArray[np.float64]  # On the tariff's clock, from 0.
    values: NDArray[np.float64]
    period_s: float | None = None
    offset_s: float = 0  # The tariff's clock at the workload's second 0.

    def integral(self, start_s: ArrayLike, end_s: ArrayLike) -> NDArray[np.float64]:
        """Rate x seconds over each window. Times watts, over JOULES_A_KWH, it is money or grams."""
        return self._since_zero(end_s) - self._since_zero(start_s)

    def changes(self, start_s: float, end_s: float) -> NDArray[np.float64]:
        """The times, from `start_s` to `end_s`, at which a rate begins."""
        times = self.times - self.offset_s
        if self.period_s:
            first, last = ((time + self.offset_s) // self.period_s for time in (start_s, end_s))
            times = np.add.outer(np.arange(first, last + 1) * self.period_s, times).ravel()
        return times[(times >= start_s) & (times <= end_s)]

    def _since_zero(self, time_s: ArrayLike) -> NDArray[np.float64]:
        time = np.asarray(time_s, dtype=np.float64) + self.offset_s
        sums = np.concatenate([[0], np.cumsum(np.diff(self.times) * self.values[:-1])])
        before = np.zeros_like(time)
        if self.period_s:
            periods, time = np.divmod(time, self.period_s)
            before = periods * (sums[-1] + (self.period_s - self.times[-1]) * self.values[-1])
        step = np.maximum(np.searchsorted(self.times, time, side="right") - 1, 0)
        return np.asarray(before + sums[step] + (time - self.times[step]) * self.values[step])


def rates(scenario: Scenario, of: Literal["cost", "co2"]) -> Rates | None:
    """From the tariff, else from the constant in the settings; None if neither gives a figure."""
    tariff = scenario.tariff
    constant = scenario.settings.price if of == "cost" else scenario.settings.co2
    steps = [
        (rate.time_s, constant if value is None else value)
        for rate in (tariff.rates if tariff else ())
        if (value := rate.price_per_kwh if of == "cost" else rate.co2_g_per_kwh) is not None
        or constant is not None
    ]
    if not (tariff and steps):
        return None if constant is None else Rates(np.zeros(1), np.array([constant]))
    if steps[0][0] > 0:
        steps.insert(0, (0, steps[-1 if tariff.period_s else 0][1]))
    times, values = np.array(steps, dtype=np.float64).T
    epoch = scenario.workload.epoch_s
    offset = 0 if epoch is None or tariff.epoch_s is None else epoch - tariff.epoch_s
    return Rates(times, values, tariff.period_s, offset % tariff.period_s if tariff.period_s else offset)
