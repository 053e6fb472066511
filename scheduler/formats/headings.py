"""The words of a column's heading, and the unit that they name."""

import re
from collections.abc import Container

SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6, "min": 60, "h": 3600, "d": 86_400}
_UNIT_WORDS = {
    "s": "s sec secs second seconds",
    "ms": "ms millis milliseconds",
    "us": "us microseconds",
    "min": "min mins minute minutes",
    "h": "h hr hrs hour hours",
    "d": "d day days",
    "MB": "mb mib",
    "GB": "gb gib",
    "KB": "kb kib",
    "bytes": "bytes",
    "thousandths": "milli",
    "percent": "percent pct",
}
UNIT_OF = {word: unit for unit, words in _UNIT_WORDS.items() for word in words.split()}


def words_of(heading: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading[:100]).replace("%", " percent")
    return re.findall(r"[^\W_]+|¢", spaced.lower())


def unit_in(heading: str, units: Container[str]) -> str:
    """The last of these units that it names, if any."""
    return next((UNIT_OF[word] for word in words_of(heading)[::-1] if UNIT_OF.get(word) in units), "")
