"""What electricity costs, in money and in CO2, over time."""

from itertools import pairwise

from scheduler.model.base import Record
from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_AMOUNT, MAX_SECONDS, within


class Rate(Record, frozen=True):
    """Holds from `time_s` until the next rate."""

    time_s: float
    price_per_kwh: float | None = None
    co2_g_per_kwh: float | None = None

    def __post_init__(self) -> None:
        within("time_s", self.time_s, 0, MAX_SECONDS)
        within("price_per_kwh", self.price_per_kwh, -MAX_AMOUNT, MAX_AMOUNT)
        within("co2_g_per_kwh", self.co2_g_per_kwh, 0, MAX_AMOUNT)


class Tariff(Record, frozen=True):
    rates: tuple[Rate, ...]
    name: str = ""
    period_s: float | None = None  # It repeats after this long: 86,400 for a daily tariff.
    epoch_s: float | None = None  # The Unix time of its second 0, to align it with a dated workload.

    def __post_init__(self) -> None:
        if not self.rates:
            raise InputError("a tariff needs at least one rate", field="rates")
        for before, rate in pairwise(self.rates):
            if rate.time_s <= before.time_s:
                raise InputError(f"the rate at {rate.time_s:g} s is not later than the one before it")
        within("epoch_s", self.epoch_s, -MAX_SECONDS, MAX_SECONDS)
        within("period_s", self.period_s, max(60, self.rates[-1].time_s + 1), MAX_SECONDS)
