"""Applying what was typed into a part's form: every good value is taken, and each bad one is explained."""

from collections.abc import Callable, Mapping
from typing import Any

from django.utils.text import capfirst
from msgspec.structs import replace

from dashboard.editor.site.entries import records
from dashboard.editor.site.paths import Path, get, key, put
from scheduler.hardware import fields
from scheduler.model.base import Record
from scheduler.model.errors import InputError
from scheduler.model.site import Cluster, PowerState, Transition
from scheduler.policies import presets

PREFIX = "f-"
_IDENTITIES: dict[type[Record], str] = {PowerState: "name", Transition: "to", Cluster: "name"}


def apply(part: Any, typed: Mapping[str, str], fits: Callable[[Any], object]) -> tuple[Any, dict[str, str]]:
    """The changed part, and errors by field. `fits` raises InputError if the site cannot hold a part."""
    errors: dict[str, str] = {}
    for path, record in list(records(part)):
        values = {}
        for name, field in fields.FIELDS[type(record)].items():
            text = typed.get(PREFIX + key((*path, name)))
            # A text that stands as it was shown is not read back, so that showing never rounds a value.
            if text is not None and (text := text.replace("\r\n", "\n")) != field.text(getattr(record, name)):
                try:
                    values[name] = fields.read(type(record), name, text)
                except InputError as error:
                    errors[key((*path, name))] = _sentence(str(error))
        # Values that depend on each other are tried together. The one to blame is left out for the next try.
        while values:
            try:
                part = _changed(part, path, values, fits)
                break
            except InputError as error:
                blamed = error.field if error.field in values else _culprit(part, path, values, fits)
                errors[key((*path, blamed))] = _worded(error, type(record))
                del values[blamed]
    return part, errors


def _changed(part: Any, path: Path, values: Mapping[str, Any], fits: Callable[[Any], object]) -> Any:
    record = replace(get(part, path), **values)
    if (name := _IDENTITIES.get(type(record), "")) in values and any(
        getattr(other, name) == values[name] for n, other in enumerate(get(part, path[:-1])) if n != path[-1]
    ):
        raise InputError(f"{values[name]} is listed already", field=name)
    if values.get("policy"):
        presets.find(values["policy"])
    changed = put(part, path, record)
    fits(changed)
    return changed


def _culprit(part: Any, path: Path, values: Mapping[str, Any], fits: Callable[[Any], object]) -> str:
    for name, value in values.items():
        try:
            _changed(part, path, {name: value}, fits)
        except InputError:
            return name
    return name


def _worded(error: InputError, kind: type[Record]) -> str:
    """The model's message, with the field called as on the page."""
    name, text = error.field or "", str(error)
    if (field := fields.FIELDS[kind].get(name)) and text.startswith(f"{name} is "):
        unit = "MB" if name == "memory_mb" else field.notation.unit
        text = f"{field.label}{text.removeprefix(name)} {unit}".replace(".0;", ";").strip()
    return _sentence(text.replace("gpus is", "GPUs a node is"))


def _sentence(text: str) -> str:
    return f"{capfirst(text).removesuffix('.')}."
