"""Bounds past which a number is a mistake rather than a large cluster."""

import os
from collections.abc import Callable

from scheduler.model import units
from scheduler.model.errors import InputError

_WITH_UNIT: dict[str, Callable[[str, str], float]] = {
    "MB": units.parse_megabytes,
    "SECONDS": units.parse_duration,
}


def settable(name: str, default: int, most: int = 10**9) -> int:
    """A limit that the environment may change. It is read once, as the program starts."""
    text = os.environ.get(name, "").strip() or str(default)
    unit = name.rpartition("_")[2] if text[-1].isalpha() or ":" in text else ""
    read = _WITH_UNIT.get(unit, units.parse_whole)
    try:
        value = round(read(text, name))
    except InputError as error:
        raise SystemExit(str(error)) from None
    if not 0 < value <= most:
        raise SystemExit(f"{name} is {units.quoted(text)}; it must be from 1 to {most:,}")
    return value


MAX_SECONDS = 1e10
MAX_JOBS = settable("RACKCAST_MAX_JOBS", 5_000_000)
MAX_NODES = settable("RACKCAST_MAX_NODES", 1_000_000)
MAX_CORES = 100_000_000
MAX_GPUS_A_NODE = 64
MAX_MEMORY_MB = 1e12
MAX_AMOUNT = 1e12
MAX_WATTS = 1e9
# Cores and GPUs are shared in thousandths.
FINEST_SHARE = 0.001


def within(field: str, value: float | None, low: float, high: float) -> None:
    """Refuse a value outside the bounds, NaN included. None passes: it stands for unknown."""
    if value is not None and not low <= value <= high:
        raise InputError(f"{field} is {value:,}; it must be from {low:,g} to {high:,.0f}", field=field)


def check_resources(cores: float, resources: dict[str, float], units: dict[str, tuple[float, ...]]) -> None:
    for name, amount in resources.items():
        within(name, amount, 0, MAX_AMOUNT)
    for name, pieces in units.items():
        total = cores if name == "cores" else resources.get(name, 0)
        if not pieces or min(pieces) <= 0 or abs(sum(pieces) - total) > 1e-6:
            raise InputError(f"the units of {name} must be positive and add up to {total}", field="units")
