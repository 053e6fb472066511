"""The data folder, which holds all that an installation stores. Needed before Django can start."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from dashboard import environment


def data_dir() -> Path:
    chosen = environment.text("RACKCAST_DATA_DIR")
    return Path(chosen).expanduser().resolve() if chosen else platformdirs.user_data_path("rackcast", False)


def key_file() -> Path:
    return data_dir() / "secret-key"


def key_is_given() -> bool:
    return bool(environment.text("RACKCAST_SECRET_KEY"))


def prepare() -> None:
    """Make the folder and its secret key if they are missing, and point Django at our settings."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "dashboard.settings"
    data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    if key_is_given() or key_file().exists():
        return
    # Linked into place whole, so that two processes starting together end up with the same key.
    with tempfile.NamedTemporaryFile("w", dir=data_dir()) as draft, suppress(FileExistsError):
        draft.write(secrets.token_urlsafe(50))
        draft.flush()
        key_file().hardlink_to(draft.name)
