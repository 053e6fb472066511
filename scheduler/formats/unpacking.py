"""Gzip and zip, opened within limits."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import IO

from scheduler.formats.limits import FREE_BYTES, MAX_BYTES, MAX_MEMBERS, MAX_RATIO, MAX_WRAPPINGS
from scheduler.formats.source import Document, Source
from scheduler.model.errors import InputError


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
                if {"[Content_Types].xml", "mimetype", "Index/Document.iwa"} & set(archive.namelist()):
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
