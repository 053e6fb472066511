"""Numbers and dates as files spell them."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from scheduler.model.errors import InputError

# Hours east of Greenwich, for the abbreviations that logs use.
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "MET": 1, "CEST": 2, "MEST": 2}
_ZONES |= {"EET": 2, "EEST": 3, "MSK": 3, "IDT": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
_ZONES |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "HST": -10}
_ISO = re.compile(r"(?:19|[2-9]\d)\d\d-\d\d-\d\d[T ]\d\d:\d\d[-+:.\dZ]*")
DAY_AND_MONTH = re.compile(r"\s*(\d\d?)([-/.])(\d\d?)\2\d{2,4}\b")
UNIX_S = 1e9  # Seconds from here on are dates: this is in 2001.
_SIZE = re.compile(r"(\d+(?:[.,]\d+)?) ?(?:([kmgtp])i?)?([bw]?)", re.I)


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "...")


def number(text: str, what: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        advice = "; write it like 1234.5" * ("," in text)
        raise InputError(f"{what} is {quoted(text)}, which is not a number{advice}")
    return value


def whole(text: str, what: str) -> int:
    value = number(text, what)
    if value % 1 or abs(value) > 1e15:
        raise InputError(f"{what} is {quoted(text)}; it must be a whole number of a sensible size")
    return int(value)


def megabytes(text: str, what: str, bare: str = "m") -> float:
    """From `4G`, `512 MiB` or `1000kb`, in steps of 1024. `bare` is the unit of a number that has none."""
    if not (found := _SIZE.fullmatch(text.strip())) or re.search(r",\d{3}", text):
        raise InputError(f"{what} is {quoted(text)}, which is not an amount of memory like 512M or 1.5G")
    prefix = (found[2] or ("b" if found[3] else bare)).lower()
    word = 8 if found[3].lower() == "w" else 1
    return float(found[1].replace(",", ".")) * word * 1024.0 ** ("bkmgtp".index(prefix) - 2)


def spelled(value: float) -> str:
    """The shortest text that reads back as this number."""
    return repr(value).removesuffix(".0")


def moment(text: str, what: str, *, day_first: bool | None = None) -> float:
    """The Unix time of a date, which is in UTC unless it names a zone."""
    if _ISO.fullmatch(text):  # Nearly all are, and this is fifty times quicker.
        with suppress(ValueError):
            parsed = datetime.fromisoformat(text)
            return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    from dateutil import parser

    def offset(zone: str | None, seconds: int | None) -> int:
        if seconds is None and zone and zone not in _ZONES:
            raise InputError(f"{what} has the time zone {zone}; write its offset, like +02:00")
        return _ZONES.get(zone or "", 0) * 3600 if seconds is None else seconds

    text = re.sub(r"(?:UTC|GMT)(?=[-+]\d)", "", text)  # The parser would turn the sign of UTC+2 round.
    short = DAY_AND_MONTH.match(text)
    if short and day_first is None:
        first, second = int(short[1]), int(short[3])
        if short[2] != "." and first != second and max(first, second) <= 12:
            raise InputError(f"{what} is {quoted(text)}: day or month first? Write it like 2025-01-31")
        day_first = short[2] == "." or first > 12
    try:
        # With a default that no real date has, a missing year shows.
        parsed = parser.parse(
            text[:100], default=datetime(1, 1, 1), dayfirst=bool(short and day_first), tzinfos=offset
        )
        if parsed.year >= 1900:
            return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    except InputError:
        raise
    except (ValueError, ArithmeticError):
        pass
    raise InputError(f"{what} is {quoted(text)}, which is not a date; write it like 2025-01-31 14:00:00")


def day_comes_first(cells: Iterable[str]) -> bool | None:
    """Any date with a number above 12 settles the order for all."""
    for date in filter(None, map(DAY_AND_MONTH.match, cells)):
        if max(int(date[1]), int(date[3])) > 12:
            return int(date[1]) > 12
    return None


def dated(unix_s: float) -> datetime:
    try:
        return datetime.fromtimestamp(unix_s, UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(f"the Unix time {unix_s:g} is not a date that can be written") from None
