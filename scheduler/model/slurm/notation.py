"""Values as Slurm writes them."""

import re
from collections.abc import Callable

from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_SECONDS, within
from scheduler.model.units import (
    parse_duration,
    parse_flag,
    parse_megabytes,
    parse_number,
    parse_whole,
    quoted,
)

Tres = dict[str, float]  # By name in lower case: cpu, mem (in MB), node, billing, gres/gpu, gres/gpu:a100.
Reader = Callable[[str, str], object]
PARENT = -1  # As a number of shares.
UNSET = ("", "unlimited", "infinite", "none", "n/a", "(null)", "-1")
_LARGEST = 2**32


def is_unset(text: str) -> bool:
    return text.strip().lower() in UNSET


def count(text: str, what: str) -> int | None:
    if is_unset(text):
        return None
    kilo = re.fullmatch(r"(\d+)k", text, re.I)
    number = parse_whole(kilo[1], what) * 1024 if kilo else parse_whole(text, what)
    within(what, number, 0, _LARGEST)
    return number


def whole(text: str, what: str) -> int:
    return count(text, what) or 0


def interval(text: str, what: str) -> int | None:
    """Whole seconds, at least one. -1 is never."""
    within(what, number := count(text, what), 1, _LARGEST)
    return number


def positive(text: str, what: str) -> int:
    within(what, number := whole(text, what), 1, _LARGEST)
    return number


def number(text: str, what: str) -> float:
    within(what, value := parse_number(text, what), 0, _LARGEST)
    return value


def flag(text: str, what: str) -> bool:
    text = {"up": "yes", "down": "no"}.get(text.lower(), text)
    return not is_unset(text) and parse_flag(text, what)


def time(text: str, what: str) -> float | None:
    """Seconds in Slurm's minutes, minutes:seconds, hours:minutes:seconds or days-hours; or in `90m`."""
    if is_unset(text):
        return None
    if re.fullmatch(r"\d+", text):
        text += "m"
    elif re.fullmatch(r"\d+-\d+", text):
        text += ":00"
    within(what, seconds := parse_duration(text, what, short_clock_s=1), 0, MAX_SECONDS)
    return seconds


def clock(seconds: float) -> str:
    """As Slurm prints a time."""
    days, rest = divmod(round(seconds), 86_400)
    return f"{days}-" * bool(days) + f"{rest // 3600:02}:{rest // 60 % 60:02}:{rest % 60:02}"


def megabytes(text: str, what: str) -> float | None:
    return None if is_unset(text) else parse_megabytes(text, what)


def shares(text: str, what: str) -> int:
    if text.lower() in ("parent", str(2**31 - 1)):
        return PARENT
    return 1 if is_unset(text) else whole(text, what)


def names(text: str, what: str = "") -> tuple[str, ...]:
    return () if is_unset(text) else tuple(filter(None, re.split(r"[,\s]+", text)))


def words(text: str, what: str = "") -> frozenset[str]:
    """Flags, in lower case."""
    return frozenset(names(text.lower()))


def one_of(*choices: str) -> Reader:
    """A plug-in may be named without its kind: `basic` is `priority/basic`."""

    def read(text: str, what: str) -> str:
        for choice in choices:
            if text.lower() in (choice.lower(), choice.lower().rpartition("/")[2]):
                return choice
        raise InputError(f"{what} is {quoted(text)}; choose from {', '.join(choices)}")

    return read


def _pairs(text: str, what: str) -> list[tuple[str, str]]:
    pairs = [item.partition("=")[::2] for item in names(re.sub(r"\s*=\s*", "=", text.lower()))]
    if not all(name and amount for name, amount in pairs):
        raise InputError(f"{what} is {quoted(text)}; write it like cpu=64,mem=512G,gres/gpu=4")
    return [(re.sub(r"^gpu\b", "gres/gpu", name), amount) for name, amount in pairs]


def tres(text: str, what: str) -> Tres:
    """Amounts. One of -1 is not set."""
    return {
        name: parse_megabytes(amount, what) if name == "mem" else _multiple(amount, what)
        for name, amount in _pairs(text, what)
        if amount != "-1"
    }


def weights(text: str, what: str) -> Tres:
    """For one unit of each: `Mem=0.25G` is a quarter for each GB."""
    found = {}
    for name, amount in _pairs(text, what):
        digits = amount.rstrip("kmgtp")
        unit = "1" + amount[len(digits) :]
        found[name] = number(digits, what) / (
            parse_megabytes(unit, what) if name == "mem" else _multiple(unit, what)
        )
    return found


def _multiple(text: str, what: str) -> float:
    power = "kmgtp".find(text[-1]) + 1
    within(what, amount := parse_number(text[:-1] if power else text, what) * 1024.0**power, 0, 2**64)
    return amount


def is_counted(name: str) -> bool:
    """Whether jobs are known to hold this resource. Licences and the like are not."""
    return name.partition(":")[0] in ("cpu", "mem", "node", "billing", "gres/gpu")
