"""Settings, ours or a plug-in's, from values as people type them."""

from collections.abc import Callable, Iterator, Mapping
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from scheduler.model import units
from scheduler.model.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], values: Mapping[str, Any]) -> Model:
    """Raises InputError, naming the field."""
    fields = model.model_fields
    read = {}
    for name, value in values.items():
        if not (isinstance(value, str) and name in fields):
            read[name] = value
        elif text := value.strip():  # Empty asks for the default.
            try:
                read[name] = _read(name, text, fields[name])
            except InputError as error:
                raise InputError(error.cause, field=name) from None
    try:
        return model(**read)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0]) if first["loc"] else "settings"
        cause = first["msg"].removeprefix("Value error, ").partition(", unable to")[0]
        cause = cause.replace("valid integer", "whole number").replace("a valid ", "a ")
        cause = cause.replace("Input should", f"{values.get(name, first['input'])!r} should")
        raise InputError(f"{name}: {cause}", field=name) from None


def _read(name: str, text: str, field: FieldInfo) -> Any:
    kinds = list(_alternatives(field.annotation))
    for kind in kinds:
        for choice in get_args(kind) if get_origin(kind) is Literal else ():
            if str(choice).lower() == text.lower().replace("_", "-"):
                return choice
    if type(None) in kinds and text.lower() == "none":
        return None
    extra = field.json_schema_extra
    unit = str(extra.get("unit", "")) if isinstance(extra, dict) else ""
    if str in kinds:
        return text
    if float in kinds:
        parse: dict[str, Callable[[str, str], float]] = {
            "s": units.parse_duration,
            "MB": units.parse_megabytes,
        }
        return parse[unit](text, name) if unit in parse else units.parse_quantity(text, name, unit)
    if int in kinds:
        return units.parse_whole(text, name)
    return units.parse_flag(text, name) if bool in kinds else text


def _alternatives(annotation: Any) -> Iterator[Any]:
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, Union, UnionType):
        for each in inner[:1] if origin is Annotated else inner:
            yield from _alternatives(each)
    else:
        yield annotation
