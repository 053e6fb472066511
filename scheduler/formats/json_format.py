"""Our own JSON, which holds all that the model can. It is also the stored form."""

import re
from collections.abc import Iterable
from typing import TypeVar

import msgspec
from msgspec.structs import force_setattr

from scheduler.formats.batch import Batch
from scheduler.formats.jobs import assemble
from scheduler.formats.limits import MAX_DEPTH
from scheduler.formats.registry import Model
from scheduler.formats.source import Document
from scheduler.model.errors import InputError
from scheduler.model.site import Group, Site
from scheduler.model.tariff import Tariff
from scheduler.model.telemetry import Telemetry
from scheduler.model.workload import After, Job, Tasks, Workload

Shape = TypeVar("Shape")
VERSION = 1
_ROWS = ("jobs", "rates", "gpus")  # Written last, one a line.
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"


class _Header(msgspec.Struct):
    rackcast: int | None = None


class _File(msgspec.Struct, forbid_unknown_fields=True):
    rackcast: int
    workload: Workload | None = None
    site: Site | None = None
    tariff: Tariff | None = None
    telemetry: Telemetry | None = None


def dumps(model: Model) -> bytes:
    encoder = msgspec.json.Encoder()
    parts = [b'{"rackcast": %d, "%s": {' % (VERSION, type(model).__name__.lower().encode())]
    for field in sorted(model.__struct_fields__, key=lambda field: field in _ROWS):
        value = getattr(model, field)
        if field in _ROWS:
            rows = encoder.encode_lines(value).replace(b"\n", b",\n    ", len(value) - 1)
            parts += [b'\n  "%s": [\n    ' % field.encode(), rows, b"  ]", b","]
        elif value or value == 0:
            text = msgspec.json.format(encoder.encode(value), indent=2).replace(b"\n", b"\n  ")
            parts += [b'\n  "%s": %s' % (field.encode(), text), b","]
    return b"".join([*parts[:-1], b"\n}}\n"])


def decoded(data: bytes, shape: type[Shape], *, strict: bool = True) -> Shape:
    """JSON of any shape, or an error with its line."""
    try:
        return msgspec.json.decode(data, type=shape, strict=strict)
    except msgspec.ValidationError as error:
        raise _invalid(data, error) from None
    except msgspec.DecodeError as error:
        at = re.search(r" \(byte (\d+)\)", str(error))
        cause = str(error).replace(at[0], "") if at else "the JSON is cut short"
        raise InputError(cause, line=data.count(b"\n", 0, int(at[1]) if at else len(data)) + 1) from None
    except UnicodeError:
        raise InputError("JSON must be saved as UTF-8") from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None


def line_at(data: bytes, steps: list[str | int]) -> int:
    return _locate(data, steps)[1]


def loads(data: bytes) -> Model:
    version = decoded(data, _Header).rackcast
    if version is None:
        raise InputError('this JSON is not Rackcast\'s, which starts with {"rackcast": 1', line=1)
    if version != VERSION:
        raise InputError(f"the file has version {version}; this Rackcast reads version {VERSION}", line=1)
    file = decoded(data, _File)
    models = [model for model in (file.workload, file.site, file.tariff, file.telemetry) if model is not None]
    if len(models) != 1:
        raise InputError('the file needs exactly one of "workload", "site", "tariff" and "telemetry"', line=1)
    if file.workload is not None:
        _share_tasks(file.workload)
    return models[0]


def _share_tasks(workload: Workload) -> None:
    """Most jobs of a log have one of a few shapes; a copy for each would double the memory."""
    shapes: dict[bytes, tuple[Tasks, ...]] = {}
    encode = msgspec.json.Encoder().encode
    for job in workload.jobs:
        force_setattr(job, "tasks", shapes.setdefault(encode(job.tasks), job.tasks))


def read(document: Document, batch: Batch) -> Model:
    model = loads(document.text.encode())
    site = model.site if isinstance(model, Workload) else model
    _check_depth(site.children if isinstance(site, Site) else ())
    _check_depth(job.after for job in (model.jobs if isinstance(model, Workload) else ()))
    return model


write = dumps


def _check_depth(items: Iterable[object], depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise InputError(_TOO_DEEP)
    for item in items:
        if isinstance(item, Group | After):
            _check_depth(item.children if isinstance(item, Group) else item.terms, depth + 1)


def _invalid(data: bytes, error: msgspec.ValidationError) -> InputError:
    cause, _, path = str(error).partition(" - at `$")
    steps: list[str | int] = [name or int(index) for name, index in re.findall(r"\.(\w+)|\[(\d+)\]", path)]
    field = error.__cause__.field if isinstance(error.__cause__, InputError) else None
    if steps == ["workload"] and field in ("id", "after"):
        jobs = msgspec.json.decode(_locate(data, ["workload", "jobs"])[0], type=list[Job])
        assemble(jobs, lambda index: (None, line_at(data, ["workload", "jobs", index])))
    unknown = re.search(r"unknown field `(.*)`", cause)
    line = line_at(data, [*steps, unknown[1] if unknown else field or ""])
    return InputError(f"{cause} (at {path.strip('.`')})" if path else cause, line=line, field=field)


def _locate(data: bytes, steps: list[str | int]) -> tuple[bytes, int]:
    """The text and the line of the value at a path, or of the last one on the way that exists."""
    value, start = data, 0
    for step in steps:
        try:
            parts = msgspec.json.decode(value, type=dict[str, msgspec.Raw] | list[msgspec.Raw])
        except (msgspec.DecodeError, UnicodeError):
            break
        at = 1 + len(value) - len(value.lstrip())
        for key, raw in parts.items() if isinstance(parts, dict) else enumerate(parts):
            if isinstance(key, str):
                at = value.find(b":", at)
            at = value.find(raw, at)
            if key == step:
                value, start = bytes(raw), start + at
                break
            at += len(raw)
    return value, data.count(b"\n", 0, start) + 1
