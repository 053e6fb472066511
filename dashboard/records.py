"""What stored objects have in common: an id that tells nothing, and a folder of files in storage."""

import hashlib
import secrets
from collections.abc import Mapping
from contextlib import suppress

from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage


def new_id() -> str:
    return secrets.token_hex(6)


def digest(secret: str) -> str:
    """What is kept of a token or a link. They are long and random, so it needs no salt and no slow hash."""
    return hashlib.sha256(secret.encode()).hexdigest()


def save_folder(folder: str, files: "Mapping[str, bytes | File[bytes]]") -> None:
    """All of the files, or none."""
    try:
        for name, data in files.items():
            default_storage.save(f"{folder}/{name}", ContentFile(data) if isinstance(data, bytes) else data)
    except BaseException:
        delete_folder(folder)
        raise


def read_file(folder: str, name: str) -> bytes:
    with default_storage.open(f"{folder}/{name}") as file:
        return bytes(file.read())


def file_names(folder: str) -> list[str]:
    return sorted(default_storage.listdir(folder)[1])


def delete_folder(folder: str) -> None:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        for name in folders:
            delete_folder(f"{folder}/{name}")
        for name in files:
            default_storage.delete(f"{folder}/{name}")
        default_storage.delete(folder)
