"""Each field of a workload as people read and type it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from scheduler.figures.style import moment
from scheduler.formats import values
from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_SECONDS
from scheduler.model.units import parse_duration

_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
REQUIRED: Any = object()


def number(text: str) -> float:
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"the comma in {text} could mark thousands or decimals; write it without one")
    return values.number(text.replace(",", "."), "the value")


def whole(text: str) -> int:
    if (value := number(text)) % 1:
        raise InputError(f"{text} is not a whole number")
    return int(value)


def seconds(text: str) -> float:
    if re.search(r"\d,\d{3}(?!\d)", text):
        raise InputError(f"the comma in {text} could mark thousands or decimals; write it without one")
    if (length := parse_duration(text.removeprefix("-").replace(",", "."))) > MAX_SECONDS:
        raise InputError(f"{values.quoted(text)} is too long: the most is {MAX_SECONDS:,.0f} s")
    return -length if text.startswith("-") else length


def megabytes(text: str) -> float:
    return values.megabytes(text, "the value")


def percent(text: str) -> float:
    return number(text.removesuffix("%").strip())


def names(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split(r"[,;\n]", text))))


def _flag(text: str) -> bool:
    if text.lower() not in _YES + _NO:
        raise InputError(f"write yes or no, not {values.quoted(text)}")
    return text.lower() in _YES


def _setting(text: str) -> str | None:
    return text or None


def show_seconds(value: float) -> str:
    return "-" * (value < 0) + moment(abs(value)).replace(",", "")


def _show_number(value: float) -> str:
    return f"{value:.12g}"


def _show_memory(value: float) -> str:
    return f"{value / 1024:.12g} GB" if value >= 1024 and not value % 256 else f"{value:.12g} MB"


@dataclass(frozen=True)
class Field:
    label: str
    read: Callable[[str], Any] = str
    show: Callable[[Any], str] = str
    empty: Any = ""  # What no text stands for.
    hint: str = ""
    choices: Mapping[str, str] | None = None
    lines: bool = False

    def text(self, value: Any) -> str:
        return "" if value is None or (value == self.empty and not self.choices) else self.show(value)

    def value(self, text: str) -> Any:
        if not (text := text.strip()):
            if self.empty is REQUIRED:
                raise InputError(f"{self.label} cannot be empty")
            return self.empty
        if self.choices:
            spellings = {word.lower(): key for key, title in self.choices.items() for word in (key, title)}
            if text.lower() not in spellings:
                raise InputError(f"{self.label} is one of: {', '.join(self.choices)}")
            text = spellings[text.lower()]
        return self.read(text)


def _time(label: str, empty: Any = None, hint: str = "") -> Field:
    return Field(label, seconds, show_seconds, empty, hint)


def _amount(label: str, empty: Any, hint: str = "") -> Field:
    return Field(label, number, _show_number, empty, hint)


def _level(label: str, empty: Any = None) -> Field:
    return Field(label, percent, _show_number, empty, "100" if empty else "default")


def _choice(label: str, choices: Mapping[str, str]) -> Field:
    return Field(label, empty=REQUIRED, choices=choices)


def _pairs(
    label: str, read: Callable[[str], Any], show: Callable[[Any], str], empty: Any, hint: str
) -> Field:
    """Lines of `name = value`. A backslash stands before a line break, or itself, in a value."""

    def read_lines(text: str) -> dict[str, Any]:
        found = {}
        for line in filter(str.strip, re.split(r"\r?\n", text)):
            name, sign, value = (part.strip() for part in line.partition("="))
            if not (name and sign) or name in found:
                raise InputError(f"{values.quoted(line)} should be a new name and a value, like {hint}")
            found[name] = read(re.sub(r"\\([n\\])", lambda escape: escape[1].replace("n", "\n"), value))
        return found

    def show_lines(pairs: dict[str, Any]) -> str:
        lines = (f"{name} = {show(value)}" for name, value in pairs.items())
        return "\n".join(line.replace("\\", "\\\\").replace("\n", "\\n") for line in lines)

    return Field(label, read_lines, show_lines, empty, hint, lines=True)


def _show_setting(value: str | float | bool | None) -> str:
    return "" if value is None else _show_number(value) if isinstance(value, float) else str(value)


KINDS = {
    "best-effort": "When there is room",
    "reservation": "At a reserved time",
    "immediate": "Now or never",
    "deadline": "In time for a deadline",
}
STATES = {
    "done": "is done",
    "submitted": "is submitted",
    "started": "has started",
    "ended": "has ended",
    "failed": "has failed",
}
# By the name that the model gives it, wherever it stands. Some are views of other fields: see `jobs`.
FIELDS = {
    "id": Field("Id", empty=REQUIRED),
    "name": Field("Name"),
    "kind": _choice("Starts", KINDS),
    "submit_s": _time("Arrival", REQUIRED),
    "run_s": _time("Run time", REQUIRED),
    "limit_s": _time("Limit", hint="none"),
    "start_s": _time("Reserved start"),
    "earliest_s": _time("Earliest start"),
    "deadline_s": _time("Deadline"),
    "due_s": _time("Due"),
    "recorded_start_s": _time("Recorded start"),
    "user": Field("User"),
    "queue": Field("Queue"),
    "group": Field("Group"),
    "account": Field("Account"),
    "qos": Field("QoS"),
    "priority": _amount("Priority", 0, "0"),
    "preemptible": Field(
        "Preemptible", _flag, lambda on: "yes" if on else "no", True, "", {"yes": "Yes", "no": "No"}
    ),
    "spread": _choice(
        "Placement", {"any": "Any nodes", "one-node": "One node", "one-per-node": "One task a node"}
    ),
    "hosts": Field("Hosts", names, ", ".join, (), "any node or group"),
    "parents": Field("Parents", names, ", ".join, ()),
    "image_id": Field("Disk image", hint="none"),
    "image_mb": Field("Image size", megabytes, _show_memory, 0),
    "reference_speed": _amount("Reference speed", None),
    "extra": _pairs("Extra data", str, str, None, "project = climate"),
    "count": Field("Tasks", whole, str, REQUIRED),
    "cores": _amount("Cores a task", REQUIRED),
    "memory_mb": Field("Memory a task", megabytes, _show_memory, 0, "none"),
    "gpus": _amount("GPUs a task", 0, "0"),
    "gpu_models": Field("GPU models", names, ", ".join, (), "any"),
    "gpu_memory_mb": Field("Least GPU memory", megabytes, _show_memory, 0, "any"),
    "resources": _pairs("Other resources", number, _show_number, {}, "scratch = 100"),
    "units": _pairs(
        "Split into units",
        lambda text: tuple(number(piece.strip()) for piece in text.split("+")),
        lambda pieces: " + ".join(map(_show_number, pieces)),
        {},
        "cores = 1 + 1",
    ),
    "total_cores": _amount("Cores in all", REQUIRED),
    "total_memory_mb": Field("Memory in all", megabytes, _show_memory, 0),
    "total_gpus": _amount("GPUs in all", 0),
    "duration_s": _time("Duration", REQUIRED),
    "cpu": _level("CPU %", 100),
    "memory": _level("Memory %"),
    "net": _level("Network %"),
    "gpu": _level("GPU %"),
    "gpu_memory": _level("GPU memory %"),
    "reference": Field("Measured on", hint="any hardware"),
    "job": Field("Parent", empty=REQUIRED),
    "state": _choice("Until it", STATES),
    "mode": _choice("Waits for", {"all": "All of these", "any": "Any of these"}),
    "description": Field("Description", lines=True),
    "epoch_s": Field(
        "Time zero (UTC)",
        lambda text: values.moment(text, "time zero"),
        lambda unix_s: f"{values.dated(unix_s):%Y-%m-%d %H:%M:%S}",
        None,
        "no date",
    ),
    "settings": _pairs("Settings it names", _setting, _show_setting, {}, "policy = conservative"),
}


def in_words(error: InputError, field: str | None = None) -> InputError:
    """With the model's name of a field replaced by its label, and placed at `field`."""
    cause = re.sub(
        r"^\w+(?= is )", lambda name: FIELDS[name[0]].label if name[0] in FIELDS else name[0], error.cause
    )
    return InputError(cause.replace(".0;", ";"), field=field or error.field, line=error.line)
