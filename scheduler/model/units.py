"""Quantities as people read and type them."""

import re

from scheduler.model.errors import InputError

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_NUMBER = r"\d+(?:\.\d*)?|\.\d+"
_PART = re.compile(
    rf"({_NUMBER})\s*(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])\s*"
)
_CLOCK = re.compile(rf"(?:(\d+)-|(\d+):(?=\d+:\d+:))?(\d+):(\d+)(?::({_NUMBER}))?")


def parse_duration(text: str) -> float:
    """Seconds in `3600`, `90m`, `2 h 15 min`, `1:30` (hours and minutes), `1:30:00` or `1d 02:00:00`."""
    rest = text.strip().lower()
    if re.fullmatch(rf"(?:{_NUMBER})(?:e[+-]?\d+)?", rest):
        return float(rest)
    seconds, read = 0.0, False
    while part := _PART.match(rest):
        seconds += float(part[1]) * _SECONDS[part[2][0]]
        rest, read = rest[part.end() :], True
    if clock := _CLOCK.fullmatch(rest):
        days = int(clock[1] or clock[2] or 0)
        return seconds + days * 86_400 + int(clock[3]) * 3600 + int(clock[4]) * 60 + float(clock[5] or 0)
    if rest or not read:
        raise InputError(f"{text!r} is not a length of time; write it like 90m, 1:30:00 or 5400")
    return seconds


def duration(seconds: float) -> str:
    """The two largest units: `2 h 15 min`."""
    if seconds < 0:
        return "-" + duration(-seconds)
    if seconds < 59.95:
        return f"{seconds:.3g} s"
    for big, small, big_s, small_s, below in (("min", "s", 60, 1, 60), ("h", "min", 3600, 60, 24)):
        whole, rest = divmod(round(seconds / small_s), big_s // small_s)
        if whole < below:
            return f"{whole} {big}" + f" {rest} {small}" * bool(rest)
    days, hours = divmod(round(seconds / 3600), 24)
    return f"{days:,} d" + f" {hours} h" * bool(hours)


def _scaled(value: float, units: tuple[str, ...], step: int = 1000) -> str:
    for unit in units[:-1]:
        if abs(value) < 999.5:
            return f"{value:.3g} {unit}"
        value /= step
    return f"{value:.3g} {units[-1]}" if abs(value) < 999.5 else f"{value:,.0f} {units[-1]}"


def power(watts: float) -> str:
    return _scaled(watts, ("W", "kW", "MW", "GW"))


def energy(joules: float) -> str:
    return _scaled(joules / 3600, ("Wh", "kWh", "MWh", "GWh"))


def memory(megabytes: float) -> str:
    return _scaled(megabytes, ("MB", "GB", "TB"), step=1024)


def mass(grams: float) -> str:
    return _scaled(grams, ("g", "kg", "t"))
