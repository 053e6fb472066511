"""Files in a folder, on this machine's disk or a shared one."""

import errno
import os
import shutil
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage

# Left to the database, which is often on the same disk and has to record that a run failed.
RESERVE_BYTES = 32 * 2**20


class Folder(FileSystemStorage):
    def save(self, name: str | None, content: Any, max_length: int | None = None) -> str:
        Path(self.location).mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(self.location).free < File(content).size + RESERVE_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        name = super().save(name, content, max_length)
        # A row is about to point at the file, and must not outlast it in a power cut.
        with Path(self.path(name)).open("r+b") as file:
            os.fsync(file.fileno())
        return name
