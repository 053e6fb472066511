"""How each kind of value is shown in a field and read back from what people type."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from scheduler.model import units
from scheduler.model.errors import InputError

MAX_TEXT = 20_000


class Notation(NamedTuple):
    read: Callable[[str], Any]
    show: Callable[[Any], str] = str
    unit: str = ""
    lines: bool = False


def checked(text: str) -> str:
    """What was typed into a field, without the space around it."""
    if len(text) > MAX_TEXT:
        raise InputError(f"This is longer than {MAX_TEXT:,} characters.")
    if any(letter < " " and letter not in "\t\n" for letter in text.strip()):
        raise InputError("This holds a control character, which files cannot.")
    return text.strip()


def quantity(unit: str = "") -> Notation:
    return Notation(
        lambda text: units.parse_quantity(text, "This", unit), lambda value: f"{value:.12g}", unit
    )


NUMBER = quantity()


def listed(each: Notation, separator: str = r"[,;\n]") -> Notation:
    def read(text: str) -> tuple[Any, ...]:
        return tuple(each.read(piece.strip()) for piece in re.split(separator, text) if piece.strip())

    return Notation(read, lambda values: ", ".join(map(each.show, values)), each.unit)


def figures(each: Notation) -> Notation:
    """Numbers set apart by commas, spaces or lines, as pasted from a spreadsheet."""
    pieces = listed(each, r"[,;\n]|\s+(?=[\d.+-])")

    def read(text: str) -> Any:
        text = re.sub(
            r"(?<=\d)[\xa0\u2009\u202f](?=\d{3}(?!\d))", "", text
        )  # These only ever mark thousands.
        if re.search(r"\d[, ]0\d", text) or (re.search(r"\d,\d", text) and re.search(r"[\s;]", text)):
            raise InputError("Write it like 44.6, 1200: decimals with a point, and no mark for thousands.")
        return pieces.read(text)

    return pieces._replace(read=read)


def named(each: Notation) -> Notation:
    """One `name = value` a line. A backslash stands before a line break, or itself, in a value."""

    def read(text: str) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for number, line in enumerate(text.split("\n"), 1):
            if not line.strip():
                continue
            name, sign, value = (piece.strip() for piece in line.partition("=" if "=" in line else ":"))
            try:
                if not (name and sign):
                    raise InputError("Write it as name = value.")
                if name in found:
                    raise InputError(f"{name} is given twice.")
                found[name] = each.read(re.sub(r"\\([n\\])", lambda sign: sign[1].replace("n", "\n"), value))
            except InputError as error:
                raise InputError(f"Line {number}: {error}") from None
        return found

    def show(values: Mapping[str, Any]) -> str:
        lines = (f"{name} = {each.show(value)}" for name, value in values.items())
        return "\n".join(line.replace("\\", "\\\\").replace("\n", "\\n") for line in lines)

    return Notation(read, show, lines=True)


def _features(text: str) -> tuple[str, ...]:
    if sign := re.search(r"[&|*()\[\]]", text):
        raise InputError(f"{sign[0]} belongs in a job's constraint. List the features like intel, ib.")
    return tuple(dict.fromkeys(re.findall(r"[^,;\s]+", text)))


TEXT = Notation(str)
FEATURES = Notation(_features, ", ".join)
PROSE = Notation(str, lines=True)
UPPER = Notation(str.upper)
WHOLE = Notation(lambda text: units.parse_whole(text, "This"))
FLAG = Notation(lambda text: units.parse_flag(text, "This"), lambda on: "yes" if on else "no")
WATTS = quantity("W")
MEMORY = Notation(lambda text: units.parse_megabytes(text, "This", "g"), lambda mb: f"{mb / 1024:.7g}", "GB")
CELSIUS = quantity("°C")
SECONDS = Notation(units.parse_duration, NUMBER.show, "s")
