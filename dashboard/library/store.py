"""Putting what was read into the library, getting it back, and removing it."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import Any

from django.db import transaction
from django.db.models import ProtectedError

from dashboard import records
from dashboard.accounts.models import User
from dashboard.library.models import MODEL_FILE, NAME_LENGTH, Item, Version
from scheduler.formats import Imported, Source, json_format


def add(owner: User, imports: Sequence[Imported]) -> list[Version]:
    """A new item for each import: all of them, or none."""
    with _written(imports) as versions, transaction.atomic():
        for imported, version in zip(imports, versions, strict=True):
            name = imported.name[:NAME_LENGTH] or f"Unnamed {imported.kind}"
            version.item = Item.objects.create(owner=owner, kind=imported.kind, name=name)
            version.save()
    return versions


def add_version(item: Item, imported: Imported) -> Version:
    with _written([imported]) as [version], transaction.atomic():
        item.save(update_fields=["updated_at"])  # Also locks the row, so two saves get two numbers.
        version.item, version.number = item, item.latest.number + 1
        version.save()
    return version


@contextmanager
def _written(imports: Sequence[Imported]) -> Iterator[list[Version]]:
    """Unsaved versions whose files are in storage, and are removed again if saving fails."""
    versions: list[Version] = []
    try:
        for imported in imports:
            names = [source.name for source in imported.sources]
            version = Version(number=1, facts=imported.facts(), file_names=names, digest=digest(imported))
            versions.append(version)
            files = {f"source-{index}": source.data for index, source in enumerate(imported.sources)}
            records.save_folder(version.folder, {MODEL_FILE: json_format.dumps(imported.model), **files})
        yield versions
    except BaseException:
        for version in versions:
            records.delete_folder(version.folder)
        raise


def digest(imported: Imported) -> str:
    whole = hashlib.sha256(imported.kind.encode())
    for source in imported.sources:
        whole.update(hashlib.sha256(source.data).digest() + source.name.encode())
    return whole.hexdigest()


@lru_cache(maxsize=6)
def model(version: Version) -> Any:
    """The Workload, Site or Tariff, as the item's kind says."""
    return json_format.loads(version.model_json())


def sources(version: Version) -> list[Source]:
    return [
        Source(name, records.read_file(version.folder, f"source-{index}"))
        for index, name in enumerate(version.file_names)
    ]


@transaction.atomic
def delete(item: Item) -> None:
    item.listed = False
    item.save(update_fields=["listed"])
    purge(item)


def purge(item: Item) -> None:
    """Remove as much of a deleted item as no run uses."""
    if item.listed:
        return
    for version in item.versions.all():
        with suppress(ProtectedError):
            remove_files = partial(records.delete_folder, version.folder)
            version.delete()
            transaction.on_commit(remove_files)
    if not item.versions.exists():
        item.delete()
