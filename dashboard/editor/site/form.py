"""A part's fields as its form shows them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from dashboard.editor.site.paths import Path, key
from dashboard.editor.site.typed import PREFIX
from scheduler.hardware import fields
from scheduler.hardware.catalogue import SERVERS
from scheduler.model.base import Record
from scheduler.model.site import Gpu, Node


class Offer(NamedTuple):
    """A GPU that can be chosen."""

    key: str
    title: str
    source: str
    gpu: Gpu

    def fitted(self, old: Gpu) -> Gpu:
        return replace(self.gpu, count=old.count)


class Form:
    def __init__(self, offers: list[Offer], typed: Mapping[str, str], errors: Mapping[str, str]) -> None:
        self.offers, self.typed, self.errors = offers, typed, errors

    def of(self, record: Record, path: Path = ()) -> dict[str, Any]:
        """`f` has its fields, and `lists` the forms of the records that it holds."""
        shown: dict[str, Any] = {
            "key": key(path),
            "record": record,
            "f": {name: self._field(record, path, name) for name in fields.FIELDS[type(record)]},
            "lists": {},
        }
        for name, nested in fields.NESTED.get(type(record), {}).items():
            entries = [
                self.of(inner, (*path, name, index) if nested.many else (*path, name))
                for index, inner in enumerate(nested.records(getattr(record, name)))
            ]
            shown["lists"][name] = {"key": key((*path, name)), "noun": nested.noun, "entries": entries}
        if isinstance(record, Gpu):
            shown["offer"] = next((offer for offer in self.offers if offer.fitted(record) == record), None)
        if isinstance(record, Node):
            shown["server"] = next((server for server in SERVERS if server.describes(record)), None)
        return shown

    def _field(self, record: Record, path: Path, name: str) -> dict[str, Any]:
        field, at = fields.FIELDS[type(record)][name], key((*path, name))
        error = self.errors.get(at, "")
        return {
            "name": PREFIX + at,
            "spec": field,
            "text": self.typed[PREFIX + at] if error else field.text(getattr(record, name)),
            "error": error,
            "choices": fields.choices(type(record), name),
        }
