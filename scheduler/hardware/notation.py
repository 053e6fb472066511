"""How each kind of value is shown in a field and read back from what people type."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from scheduler.model import units
from scheduler.model.errors import InputError

MAX_TEXT = 20_000
_QUANTITY = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?)\s*([^\d.,].*)?")
_THOUSANDS = re.compile(r"^[1-9]\d{0,2}(?:[, ]\d{3})+(?![\d,])")


class Notation(NamedTuple):
    read: Callable[[str], Any]
    show: Callable[[Any], str] = str
    unit: str = ""
    lines: bool = False


def quantity(unit: str = "", digits: int = 12, **sizes: float) -> Notation:
    """A number in `unit`, or in another of `sizes`, which gives each unit in the model's own."""
    known = {"": sizes.get(unit, 1), unit.lower(): 1} | {name.lower(): size for name, size in sizes.items()}

    def read(text: str) -> float:
        match = _QUANTITY.fullmatch(_THOUSANDS.sub(lambda m: re.sub("[, ]", "", m[0]), text.lower()))
        if match and (match[2] or "") in known:
            return float(match[1]) * known[match[2] or ""]
        if re.match(r"-?\d+,\d", text):
            raise InputError("Write decimals with a point, as in 2.5.")
        raise InputError(f"This must be a number{f', in {unit}' if unit else ''}.")

    return Notation(read, lambda value: f"{value / known['']:.{digits}g}", unit)


NUMBER = quantity()


def _whole(text: str) -> int:
    value = NUMBER.read(text)
    if not value.is_integer():
        raise InputError("This must be a whole number.")
    return int(value)


def listed(each: Notation, separator: str = r"[,;\n]") -> Notation:
    def read(text: str) -> tuple[Any, ...]:
        return tuple(each.read(piece.strip()) for piece in re.split(separator, text) if piece.strip())

    return Notation(read, lambda values: ", ".join(map(each.show, values)), each.unit)


def figures(each: Notation) -> Notation:
    """Numbers set apart by commas, spaces or lines, as pasted from a spreadsheet."""
    pieces = listed(each, r"[,;\n]|\s+(?=[\d.+-])")

    def read(text: str) -> Any:
        if re.search(r"\d,\d", text) and re.search(r"[\s;]", text):
            raise InputError("Put a space after each comma between numbers, and write decimals with a point.")
        return pieces.read(text)

    return pieces._replace(read=read)


def named(each: Notation) -> Notation:
    """One `name = value` a line."""

    def read(text: str) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for number, line in enumerate(text.splitlines(), 1):
            if not line.strip():
                continue
            name, sign, value = (piece.strip() for piece in line.partition("=" if "=" in line else ":"))
            try:
                if not (name and sign):
                    raise InputError("Write it as name = value.")
                if name in found:
                    raise InputError(f"{name} is given twice.")
                found[name] = each.read(value)
            except InputError as error:
                raise InputError(f"Line {number}: {error}") from None
        return found

    def show(values: Mapping[str, Any]) -> str:
        return "\n".join(f"{name} = {each.show(value)}" for name, value in values.items())

    return Notation(read, show, lines=True)


TEXT = Notation(str)
PROSE = Notation(str, lines=True)
UPPER = Notation(str.upper)
WHOLE = Notation(_whole)
WATTS = quantity("W", kW=1000)
MEMORY = quantity("GB", 7, MB=1, MiB=1, GB=1024, GiB=1024, G=1024, TB=1024**2, TiB=1024**2)
CELSIUS = quantity("°C", C=1)
SECONDS = Notation(units.parse_duration, NUMBER.show, "s")
