"""From a model to a file, with what is lost on the way."""

from dataclasses import dataclass

from scheduler.formats.losses import losses
from scheduler.formats.reading import read
from scheduler.formats.registry import FORMATS, Model
from scheduler.formats.source import Source
from scheduler.model.errors import InputError


@dataclass(frozen=True)
class Written:
    data: bytes
    suffix: str
    losses: list[str]


def writers_for(model: Model) -> list[str]:
    return [format.name for format in FORMATS if isinstance(model, format.writes)]


def write(model: Model, format: str) -> Written:
    """The losses are found by reading the file back, so the list cannot fall behind a writer or the model."""
    names = writers_for(model)
    if format.lower() not in names:
        kind = type(model).__name__.lower()
        raise InputError(
            f"a {kind} cannot be written as {format}; choose from {', '.join(names)}", field="format"
        )
    chosen = next(candidate for candidate in FORMATS if candidate.name == format.lower())
    data: bytes = chosen.load().write(model)
    if chosen.name == "json":  # It is the model itself.
        return Written(data, chosen.suffix, [])
    try:
        [back] = read([Source("written", data)])
    except InputError as error:
        raise InputError(f"this cannot be written as {chosen.title}: {error.cause}") from None
    suffix = ".zip" if data.startswith(b"PK") else chosen.suffix
    return Written(data, suffix, losses(model, back.model, chosen.title))
