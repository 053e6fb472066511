"""Gzip, zip and tar, opened within limits. Files are measured as they stream by."""

import gzip
import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, Any, NamedTuple

from scheduler.formats.limits import FREE_BYTES, MAX_BYTES, MAX_MEMBERS, MAX_RATIO, MAX_WRAPPINGS
from scheduler.formats.registry import recognise
from scheduler.formats.sniffs.strangers import OFFICE
from scheduler.formats.sniffs.workloads import PARQUET
from scheduler.formats.source import Document, Source
from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_JOBS

_CHUNK = 1 << 20
_NO_ROW = re.compile(rb"\n[ \t\r,]*+(?:[;#]|(?=\n))")  # A comment, or an empty line.
_WORKBOOK = "xl/workbook.xml"
_Open = Callable[[], Any]


class _File(NamedTuple):
    name: str
    archive: str
    open: _Open
    packed: bool
    parts: "tuple[_File, ...]" = ()  # Of a workbook, which stays a zip.
    counted: bool = False  # Its bytes have been taken from the allowance already.
    gzipped: bool = False


class Unpacker:
    """Opens archives, within one allowance for everything that it is given."""

    def __init__(self) -> None:
        self._packed = self._unpacked = 0
        self._stream: IO[bytes] = io.BytesIO()
        self._enough = 0  # While only a size is wanted: a tar that is so long need not be opened.

    def open(self, source: Source) -> list[Document]:
        files = self.measure(source.name, io.BytesIO(source.data))
        with _reading(source.name):
            return [Document(f.name, f.open().read() if f.packed else source.data, f.archive) for f in files]

    def measure(self, name: str, stream: IO[bytes]) -> list[_File]:
        """The files in it, or a refusal if they are past a limit."""
        with _reading(name):
            files = []
            for file in self._inside(name, stream):
                files.append(file)
                for part in file.parts or [file]:
                    self._check(part)
        self._packed += stream.seek(0, io.SEEK_END)
        return files

    def size(self, name: str, stream: IO[bytes], most: int) -> int:
        """What it unpacks to, counted no further than `most`."""
        size = 0
        with _reading(name):
            files = self._inside(name, stream, most)
            for file in (part for whole in files for part in whole.parts or [whole]):
                if (size := size + _size(file.open().read(most - size), most - size)) >= most:
                    break
        return size

    def _inside(self, name: str, stream: IO[bytes], enough: int = 0) -> Iterator[_File]:
        self._stream, self._enough = stream, enough
        return self._files(_File(name, "", partial(_rewound, stream), False), 0)

    def _files(self, file: _File, depth: int) -> Iterator[_File]:
        magic = file.open().read(263)
        zipped, tar = magic[:4] in (b"PK\x03\x04", b"PK\x05\x06"), magic[257:] in (b"ustar\0", b"ustar ")
        depth -= tar and file.gzipped  # A tar.gz is one archive.
        long = tar and 0 < self._enough == len(file.open().read(self._enough))
        if long or not (zipped or tar or magic.startswith(b"\x1f\x8b")):
            yield file
        elif depth == MAX_WRAPPINGS:
            raise InputError("archives are nested too deeply; unpack it first")
        elif tar:
            for member in self._entries(file):
                yield from self._files(member, depth + 1)
        elif zipped:
            members = tuple(self._members(file))
            if any(member.name == f"{file.name}/{_WORKBOOK}" for member in members):
                yield file._replace(parts=members)
            else:
                for member in members:
                    yield from self._files(member, depth + 1)
        else:
            if not file.packed:
                _check_declared_size(self._stream)
            inner = file._replace(open=lambda: gzip.GzipFile(mode="rb", fileobj=file.open()))
            yield from self._files(inner._replace(packed=True, counted=False, gzipped=True), depth + 1)

    def _members(self, file: _File) -> Iterator[_File]:
        # Opening a zip loads its list of files, and one within another archive cannot be read out of order.
        if sum(chunk.count(b"PK\x01\x02") for chunk in self._chunks(file)) > MAX_MEMBERS:
            raise InputError(f"the zip holds more than {MAX_MEMBERS:,} files")
        archive = zipfile.ZipFile(io.BytesIO(file.open().read()) if file.packed else file.open())
        names = set(archive.namelist())
        if {"[Content_Types].xml", "mimetype", "Index/Document.iwa"} & names and _WORKBOOK not in names:
            raise InputError(f"this is {OFFICE}")
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise _too_large(MAX_BYTES)
        for member in archive.infolist():
            path = _within(member.filename)
            if member.is_dir() or (_is_hidden(path) and _WORKBOOK not in names):
                continue
            # The other methods unpack without a bound on memory.
            if member.flag_bits & 1 or member.compress_type > zipfile.ZIP_DEFLATED:
                raise InputError(f"{member.filename} is encrypted or packed unusually; unpack it first")
            yield _File(f"{file.name}/{path.as_posix()}", file.name, partial(archive.open, member), True)

    def _entries(self, file: _File) -> Iterator[_File]:
        """A packed stream cannot be read out of order, so it is unpacked whole, within the allowance."""
        data = b"".join(self._chunks(file))
        contents: dict[str, bytes] = {}
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            for number, member in enumerate(archive):
                if number == MAX_MEMBERS:
                    raise InputError(f"the archive holds more than {MAX_MEMBERS:,} files")
                path = _within(member.name)
                if member.isdir() or _is_hidden(path):
                    continue
                if member.islnk() and member.linkname in contents:  # tar stores a file's second name so.
                    content = contents[member.linkname]
                elif member.isreg() and not member.issparse():
                    content = data[member.offset_data : member.offset_data + member.size]
                    contents[member.name] = content
                else:
                    raise InputError(f"{member.name} is a link or the like; make the archive with tar -h")
                if len(content) < member.size:
                    raise EOFError(f"{member.name} is not whole")
                name, opened = f"{file.name}/{path.as_posix()}", partial(io.BytesIO, content)
                yield _File(name, file.name, opened, True, counted=member.isreg())
            # tarfile takes a header that is damaged or missing for the end.
            if not data.startswith(bytes(tarfile.BLOCKSIZE), archive.offset):
                raise EOFError("its end is missing")

    def _chunks(self, file: _File) -> Iterator[bytes]:
        stream = file.open()
        while chunk := stream.read(_CHUNK):
            self._unpacked += len(chunk) * (file.packed and not file.counted)
            # By what is read so far, so that a bomb is stopped at its beginning.
            allowed = min(MAX_BYTES, max(FREE_BYTES, (self._packed + self._stream.tell()) * MAX_RATIO))
            if self._unpacked > allowed:
                raise _too_large(allowed)
            yield chunk

    def _check(self, file: _File) -> None:
        count, rest, bound = 0, b"", None
        for number, chunk in enumerate(self._chunks(file)):
            if not number and len(chunk) > MAX_JOBS // 8:  # A shorter file has too few, and most are short.
                with suppress(InputError):
                    bound = recognise(Document(file.name, chunk[: chunk.rfind(b"\n") + 1 or None])).bound
            if bound is None:
                continue
            text = rest + chunk
            count += text.count(bound.mark)
            if bound.mark == b"\n" and bound.noun == "rows":
                whole, newline, last = text.rpartition(b"\n")
                count -= len(_NO_ROW.findall(b"\n" + whole + newline))
                rest = last[:_CHUNK]
            else:
                rest = text[len(text) + 1 - len(bound.mark) :]  # A mark may be cut in two.
            if count > bound.most + bound.beside:
                raise InputError(
                    f"it has more than {bound.most:,} {bound.noun}, which is the limit", file=file.name
                )


def measure(path: Path) -> None:
    """Refuse a file that is past a limit before it is loaded. A pipe can be read only once."""
    with suppress(OSError):
        if path.is_file() and FREE_BYTES < path.stat().st_size <= MAX_BYTES:
            with path.open("rb") as stream:
                Unpacker().measure(str(path), stream)


def _within(name: str) -> PureWindowsPath:
    path = PureWindowsPath(name)
    if ".." in path.parts or path.anchor:
        raise InputError(f"the archive names a file outside itself: {name}")
    return path


def _is_hidden(path: PureWindowsPath) -> bool:
    return path.name.startswith((".", "~$")) or "__MACOSX" in path.parts


def _size(data: bytes, most: int) -> int:
    if len(data) < most and data.startswith(PARQUET):
        from scheduler.formats.tabular import parquet

        return parquet.size(data, most)
    return len(data)


def _rewound(stream: IO[bytes]) -> IO[bytes]:
    stream.seek(0)
    return stream


def _check_declared_size(stream: IO[bytes]) -> None:
    """A gzip file ends in its size. That spares unpacking a gigabyte to find it out."""
    if stream.seek(0, io.SEEK_END) * MAX_RATIO > MAX_BYTES:
        stream.seek(-4, io.SEEK_END)
        if int.from_bytes(stream.read(4), "little") > MAX_BYTES:
            raise InputError(f"{_too_large(MAX_BYTES).cause}, unless the archive is cut short")


def _too_large(allowed: int) -> InputError:
    return InputError(f"it unpacks to more than {allowed >> 20:,} MB, the limit for its size")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error.at(name) from None
    except (
        OSError,
        EOFError,
        zlib.error,
        zipfile.BadZipFile,
        tarfile.TarError,
        NotImplementedError,
        ValueError,
        IndexError,
        RecursionError,  # From a chain of tar's extended headers.
    ) as error:
        raise InputError(f"the archive is damaged or cut short ({error})", file=name) from None
