"""Applying what was typed into a part's form: every good value is taken, and each bad one is explained."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import combinations
from typing import Any

from django.utils.text import capfirst
from msgspec.structs import replace

from dashboard.editor.site.entries import records
from dashboard.editor.site.paths import Path, get, key
from scheduler.hardware import fields
from scheduler.model.base import Record
from scheduler.model.errors import InputError
from scheduler.model.site import Cluster, PowerState, Transition
from scheduler.policies import presets

PREFIX = "f-"
_IDENTITIES = ((PowerState, "name"), (Transition, "to"), (Cluster, "name"))
Values = dict[Path, Any]


def apply(part: Any, typed: Mapping[str, str], fits: Callable[[Any], object]) -> tuple[Any, dict[str, str]]:
    """The changed part, and errors by field. `fits` raises InputError if the site cannot hold a part."""
    values, errors = _read(part, typed)
    # A value that fails alone may fit with another, as an idle draw above the old peak does with a new peak.
    for size in (len(values), 1, 2):
        for paths in combinations(list(values), size):
            with suppress(InputError, KeyError):  # KeyError: one of the two has been taken since.
                part = _changed(part, {path: values[path] for path in paths}, fits)
                values = {path: value for path, value in values.items() if path not in paths}
    for path, value in values.items():
        try:
            part = _changed(part, {path: value}, fits)
        except InputError as error:
            errors[key(path)] = _worded(error, type(get(part, path[:-1])))
    return part, errors


def _read(part: Record, typed: Mapping[str, str]) -> tuple[Values, dict[str, str]]:
    values, errors = {}, {}
    for holder, record in records(part):
        for name, field in fields.FIELDS[type(record)].items():
            path, shown = (*holder, name), field.text(getattr(record, name))
            # A text that stands as it was shown is not read back, so that showing never rounds a value.
            if (text := typed.get(PREFIX + key(path), shown)) != shown:
                try:
                    values[path] = fields.read(type(record), name, text)
                except InputError as error:
                    errors[key(path)] = _sentence(str(error))
    return values, errors


def _changed(part: Any, values: Values, fits: Callable[[Any], object]) -> Any:
    changed = _built(part, values)
    for path, value in values.items():
        record, name = get(changed, path[:-1]), str(path[-1])
        if (type(record), name) in _IDENTITIES and (
            sum(getattr(each, name) == value for each in get(changed, path[:-2])) > 1
        ):
            raise InputError(f"{value} is listed already")
        if name == "policy" and value:
            presets.find(value)
    fits(changed)
    return changed


def _built(old: Any, values: Values) -> Any:
    """From the inside out, so that no record is checked with only some of its new values."""
    if () in values:
        return values[()]
    inner: dict[Any, Values] = {}
    for path, value in values.items():
        inner.setdefault(path[0], {})[path[1:]] = value
    new = {step: _built(get(old, (step,)), below) for step, below in inner.items()}
    return tuple(new.get(*each) for each in enumerate(old)) if isinstance(old, tuple) else replace(old, **new)


def _worded(error: InputError, kind: type[Record]) -> str:
    """The model's message, with the field called as on the page."""
    name, text = error.field or "", str(error)
    if (field := fields.FIELDS[kind].get(name)) and text.startswith(f"{name} is "):
        unit = "MB" if name == "memory_mb" else field.notation.unit
        text = f"{field.label}{text.removeprefix(name)} {unit}".replace(".0;", ";").strip()
    return _sentence(text.replace("gpus is", "GPUs a node is"))


def _sentence(text: str) -> str:
    return f"{capfirst(text).removesuffix('.')}."
