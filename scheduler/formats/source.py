"""Files as they arrive, and unpacked."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import IO

from scheduler.formats.limits import FREE_BYTES, HEAD_BYTES, MAX_BYTES, MAX_MEMBERS, MAX_RATIO, MAX_WRAPPINGS
from scheduler.formats.report import Report
from scheduler.model.errors import InputError

# Among all encodings, a file of numbers with one accent in it is too often taken for something exotic.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252", "latin_1"]
_ROOT = re.compile(
    r"\s*+(?:(?><\?.*?\?>|<!--.*?-->)\s*+)*+<(?:!DOCTYPE\s+)?(?:[\w.-]+:)?([\w.-]+)", re.S | re.I
)


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes

    @classmethod
    def load(cls, path: Path) -> "Source":
        try:
            with path.open("rb") as file:
                data = b"" if path.stat().st_size > MAX_BYTES else file.read(MAX_BYTES + 1)
            if max(len(data), path.stat().st_size) > MAX_BYTES:
                raise InputError(f"the file is larger than {MAX_BYTES >> 20:,} MB", file=str(path))
        except OSError as error:
            raise InputError(f"the file cannot be read: {error.strerror}", file=str(path)) from None
        return cls(str(path), data)


def base_name(name: str) -> str:
    """Without folders, in either slash, and without `.gz`."""
    return PureWindowsPath(name).name.removesuffix(".gz")


@dataclass(eq=False)
class Document:
    """One unpacked file."""

    name: str
    data: bytes
    archive: str = ""  # The name of the zip that held it.

    @property
    def stem(self) -> str:
        return PureWindowsPath(base_name(self.name)).stem

    @property
    def head(self) -> str:
        """The beginning, good enough to tell the format by."""
        return self.data[:HEAD_BYTES].decode(json.detect_encoding(self.data), "replace")

    @cached_property
    def root(self) -> str | None:
        """The name of the outermost element in lower case, if this is markup."""
        found = _ROOT.match(self.head)
        return found[1].lower() if found else None

    def text(self, report: Report) -> str:
        text, encoding = _decoded(self.data)
        if encoding not in ("ascii", "utf_8"):
            report.note(f"The text was read as {encoding}")
        return text


def decode(data: bytes) -> str:
    """A file's text, whatever its encoding."""
    return _decoded(data)[0]


def _decoded(data: bytes) -> tuple[str, str]:
    if data.isascii() and b"\0" not in data:  # Nothing to guess, so spare the import.
        return data.decode(), "ascii"
    from charset_normalizer import from_bytes

    possible = from_bytes(data, threshold=1, cp_isolation=_ENCODINGS)
    # Bytes are hardly ever valid UTF-8 by chance, however odd their words look.
    guess = next((one for one in possible if one.encoding == "utf_8" and b"\0" not in data), possible.best())
    if guess is None:
        raise InputError("this is not a text file; save it as UTF-8")
    return str(guess).removeprefix("\ufeff"), guess.encoding


class Unpacker:
    """Opens gzip and zip, within one allowance for everything that it is given."""

    def __init__(self) -> None:
        self._packed = self._unpacked = 0

    def open(self, source: Source) -> list[Document]:
        self._packed += len(source.data)
        return list(self._open(Document(source.name, source.data), 0))

    def _open(self, document: Document, depth: int) -> Iterator[Document]:
        name, data = document.name, document.data
        zipped = data.startswith((b"PK\x03\x04", b"PK\x05\x06"))
        if not zipped and not data.startswith(b"\x1f\x8b"):
            yield document
            return
        if depth == MAX_WRAPPINGS:
            raise InputError("archives are nested too deeply; unpack it first", file=name)
        try:
            if zipped:
                inside = list(self._members(document))
            else:
                plain = self._take(gzip.GzipFile(fileobj=io.BytesIO(data)))
                inside = [Document(name, plain, document.archive)]
        except InputError as error:
            raise error.at(name) from None
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"the archive is damaged or cut short ({error})", file=name) from None
        for member in inside:
            yield from self._open(member, depth + 1)

    def _members(self, document: Document) -> Iterator[Document]:
        import zipfile

        if document.data.count(b"PK\x01\x02") > MAX_MEMBERS:
            raise InputError(f"the zip holds more than {MAX_MEMBERS:,} files")
        try:
            with zipfile.ZipFile(io.BytesIO(document.data)) as archive:
                if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                    raise InputError("this is a spreadsheet or an office document; save it as CSV or text")
                for member in archive.infolist():
                    path = PureWindowsPath(member.filename)
                    if ".." in path.parts or path.anchor:
                        raise InputError(f"the zip names a file outside itself: {member.filename}")
                    if member.is_dir() or path.name.startswith(".") or "__MACOSX" in path.parts:
                        continue
                    # The other methods unpack without a bound on memory.
                    if member.flag_bits & 1 or member.compress_type > zipfile.ZIP_DEFLATED:
                        raise InputError(
                            f"{member.filename} is encrypted or packed unusually; unpack it first"
                        )
                    with archive.open(member) as file:
                        data = self._take(file)
                    yield Document(f"{document.name}/{path.as_posix()}", data, document.name)
        except InputError:
            raise
        except (zipfile.BadZipFile, NotImplementedError, ValueError, IndexError) as error:
            raise OSError(error) from None

    def _take(self, file: io.BufferedIOBase | IO[bytes]) -> bytes:
        allowed = min(MAX_BYTES, max(FREE_BYTES, self._packed * MAX_RATIO))
        whole = io.BytesIO()
        while chunk := file.read(1 << 20):
            self._unpacked += whole.write(chunk)
            if self._unpacked > allowed:
                raise InputError(f"it unpacks to more than {allowed >> 20:,} MB, the limit for its size")
        return whole.getvalue()
