"""Time is kept to the microsecond, so that 0.1 + 0.2 and 0.3 are one instant."""

TICK = 1e-6
NEVER = float("inf")


def snap(seconds: float) -> float:
    return (seconds * 1e6 + 0.5) // 1 / 1e6
