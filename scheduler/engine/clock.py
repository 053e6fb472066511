"""Time is kept to the microsecond, so that 0.1 + 0.2 and 0.3 are one instant."""

from math import floor, inf
from typing import Final

TICK: Final = 1e-6
NEVER: Final = inf


def snap(seconds: float) -> float:
    return floor(seconds * 1e6 + 0.5) / 1e6
