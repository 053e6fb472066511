"""The values of a sweep's axis, as people type them: `8, 12, 16`, `0,5; 1,5` or `8 to 16 by 4`.

This only splits the text. The simulator reads each value, as it reads any setting.
"""

import re
from decimal import Decimal

from django.conf import settings

from scheduler.model import units
from scheduler.model.errors import InputError

_NUMBER = r"-?\d{1,15}(?:[.,]\d{1,9})?"
_RANGE = re.compile(rf"({_NUMBER}) ?(?:to|\.\.+|[-–]) ?({_NUMBER})(?: ?(?:by|step) ?({_NUMBER}))?", re.I)
# Two numbers or one? `1,5`, `64,128,256`, `1 500`, `1,000`.
_ONE_OR_SEVERAL = re.compile(r"\d+,\d+|\d{1,3}([, ]\d{3})+(\.\d+)?|[\d.,]*,0\d.*|[\d. ]* 0\d[\d. ]*")


def parse(text: str, *, by_line: bool = False) -> list[str]:
    """`by_line` is for settings whose own values hold commas."""
    if by_line:
        return [line.strip() for line in text.splitlines() if line.strip()]
    text = re.sub(" +", " ", units.plain(text))
    if re.search(r"[;\n\t]", text):  # Then a comma between digits belongs to its number.
        pieces = re.split(r"[;\n\t]|,(?!\d)", text)
    elif _RANGE.fullmatch(text):
        pieces = [text]
    elif _ONE_OR_SEVERAL.fullmatch(text) or (re.search(r"\d,\d", text) and re.search("[ a-zA-Z%]", text)):
        raise InputError(
            "a comma or a space between digits could be part of a number or end it. "
            "Put semicolons between the values, or write them like 0.5, 1500"
        )
    else:
        pieces = text.split(" " if re.fullmatch(r"[-\d. ]+", text) else ",")
    return [value for piece in pieces if piece.strip() for value in _expanded(piece.strip())]


def _expanded(piece: str) -> list[str]:
    if not (found := _RANGE.fullmatch(piece)):
        return [piece]
    first, last, step = (Decimal(repr(units.parse_number(number or "1"))) for number in found.groups())
    if step > 0 and (last - first) / step >= settings.MAX_SWEEP_RUNS:
        raise InputError(f"{piece!r} is more values than the {settings.MAX_SWEEP_RUNS} runs of a sweep")
    if step <= 0 or last < first or (last - first) % step:
        raise InputError(f"{piece!r} must rise to its end in whole steps, like 0.5 to 2 by 0.25")
    return [f"{(first + index * step).normalize():f}" for index in range(int((last - first) / step) + 1)]
