"""A whole installation in one zip file, whatever its database and its storage."""

import json
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.apps.registry import Apps
from django.core.exceptions import SuspiciousFileOperation
from django.db import connection, transaction
from django.utils import timezone

from dashboard import installation, records
from dashboard.operations import rows, schema
from scheduler.model.errors import InputError
from scheduler.model.version import __version__

FORMAT = 1
MANIFEST, ROWS, KEY, FILES = "manifest.json", "rows.jsonl", "secret-key", "files/"
MOST_PASSES = 20


class Written(NamedTuple):
    folders: int
    lost: list[str]  # Folders that a row names and storage lacks.


def folders(apps: Apps) -> set[str]:
    """Those that rows point at. Each is whole before its row says so, never changes, and goes after it."""
    versions = apps.get_model("library.Version").objects.values_list("pk", flat=True)
    results = apps.get_model("runs.Run").objects.filter(state="done").values_list("pk", "attempt")
    uploads = apps.get_model("library.Upload").objects.filter(finished_at=None).values_list("pk", flat=True)
    return {
        *(f"library/{pk}" for pk in versions),
        *(f"runs/{pk}/{attempt}" for pk, attempt in results),
        *(f"uploads/{pk}" for pk in uploads),
    }


def is_one(path: Path) -> bool:
    with suppress(BadZipFile, OSError), ZipFile(path) as archive:
        return {MANIFEST, ROWS} <= set(archive.namelist())
    return False


def write(path: Path) -> Written:
    """The file appears whole or not at all, and only its owner can read it."""
    migrations = schema.applied()
    apps = schema.models_at(migrations)
    with _whole(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        with tempfile.TemporaryFile(dir=path.parent) as lines:
            kept, lost = _copy_an_instant(apps, lines, archive)
            lines.seek(0)
            with archive.open(ROWS, "w", force_zip64=True) as member:
                shutil.copyfileobj(lines, member)
        if not installation.key_is_given():
            archive.write(installation.key_file(), KEY)
        manifest = {
            "rackcast_backup": FORMAT,
            "rackcast_version": __version__,
            "made_at": timezone.now().isoformat(),
            "migrations": migrations,
            "folders": sorted(kept - lost),
        }
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return Written(len(kept - lost), sorted(lost))


@contextmanager
def _whole(path: Path) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".rackcast-") as folder:
        (draft := Path(folder) / path.name).touch(0o600)
        with draft.open("wb") as file:
            yield file
        draft.replace(path)


def _copy_an_instant(apps: Apps, lines: IO[bytes], archive: ZipFile) -> tuple[set[str], set[str]]:
    """The folders of that instant, and those of them that are lost.

    A folder that is deleted while we copy may be incomplete. Then we take a later instant, and copy only
    what is new in it.
    """
    seen: set[str] = set()
    lost: set[str] = set()
    for _ in range(MOST_PASSES):
        lines.seek(0)
        lines.truncate()
        with rows.snapshot():
            lines.writelines(rows.dump(apps))
            wanted = folders(apps)
        new = wanted - seen
        lost |= {folder for folder in sorted(new) if not _copy(folder, archive)}
        seen |= new
        if new <= folders(apps):
            return wanted, lost & wanted
    raise InputError("things are being deleted faster than they can be copied; try again later")


def _copy(folder: str, archive: ZipFile) -> bool:
    try:
        names = records.file_names(folder)
        for name in names:
            archive.writestr(f"{FILES}{folder}/{name}", records.read_file(folder, name))
    except FileNotFoundError:
        return False
    return bool(names)


def restore(path: Path) -> str:
    """Into an empty database; gives the time of the backup. After a failure the database is still empty."""
    if connection.introspection.table_names():
        raise InputError(
            "this installation has a database already, and restoring never overwrites one. "
            "Give a new --data folder and, with PostgreSQL, a new database"
        )
    try:
        with ZipFile(path) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            migrations = [(app, name) for app, name in manifest["migrations"]]
            if manifest["rackcast_backup"] > FORMAT or schema.unknown(migrations):
                raise InputError(f"it needs Rackcast {manifest['rackcast_version']} or later")
            if damaged := archive.testzip():
                raise BadZipFile(f"{damaged} has changed")
            _restore_files(archive, set(manifest["folders"]))
            if KEY in archive.namelist():
                installation.key_file().write_bytes(archive.read(KEY))
            with connection.constraint_checks_disabled(), transaction.atomic(), archive.open(ROWS) as lines:
                schema.create(migrations)
                rows.load(schema.models_at(migrations), lines)
    except InputError:
        raise
    except (BadZipFile, KeyError, TypeError, ValueError, zlib.error, SuspiciousFileOperation) as error:
        raise InputError(f"it is damaged, or not a Rackcast backup ({error})") from None
    schema.upgrade()
    return str(manifest["made_at"])


def _restore_files(archive: ZipFile, wanted: set[str]) -> None:
    for member in archive.namelist():
        folder, _, name = member.removeprefix(FILES).rpartition("/")
        if folder in wanted:
            records.save_folder(folder, {name: archive.read(member)})
