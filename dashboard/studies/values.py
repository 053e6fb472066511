"""The values of a sweep's axis, as people type them: `8, 12, 16`, `8 12 16` or `8 to 16 by 4`."""

import re
from decimal import Decimal

from django.conf import settings

from scheduler.model.errors import InputError

_NUMBER = r"-?\d{1,15}(?:\.\d{1,9})?"
_RANGE = re.compile(rf"({_NUMBER})\s*(?:to|\.\.+|[-–])\s*({_NUMBER})(?:\s*(?:by|step)\s*({_NUMBER}))?", re.I)


def parse(text: str, *, by_line: bool = False) -> list[str]:
    """`by_line` is for settings whose own values hold commas."""
    if by_line:
        return [line.strip() for line in text.splitlines() if line.strip()]
    if re.search(r"\d,0\d", text) or (re.search(r"\d,\d", text) and re.search(r"\S\s+\S|;", text)):
        raise InputError(
            "a comma between digits could be part of a number or end it; "
            "write numbers like 1500 or 0.5, with a space after each comma"
        )
    return [value for piece in re.split(r"[,;\n]", text) for value in _expanded(piece.strip())]


def _expanded(piece: str) -> list[str]:
    found = _RANGE.fullmatch(piece)
    if found is None:
        words = piece.split()
        return words if all(re.fullmatch(_NUMBER, word) for word in words) else [piece]
    first, last, step = (Decimal(number or 1) for number in found.groups())
    if step <= 0 or last < first or (last - first) % step:
        raise InputError(f"{piece!r} must rise to its end in whole steps, like 0.5 to 2 by 0.25")
    count = int((last - first) / step) + 1
    if count > settings.MAX_SWEEP_RUNS:
        raise InputError(
            f"{piece!r} is {count:,} values, and a sweep may have {settings.MAX_SWEEP_RUNS} runs"
        )
    return [f"{(first + index * step).normalize():f}" for index in range(count)]
