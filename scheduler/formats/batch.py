"""The files of one read, from which a reader may take those that belong to its own."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from scheduler.formats.identifying import Found, identify
from scheduler.formats.registry import Format
from scheduler.formats.report import Report
from scheduler.formats.source import Document, Source, base_name
from scheduler.formats.unpacking import Unpacker
from scheduler.model.errors import InputError


class Batch:
    def __init__(self, sources: Sequence[Source], *, on_disk: bool) -> None:
        self._on_disk = on_disk
        self._unpacker = Unpacker()
        self.formats: dict[Document, Format] = {}
        self.strays: list[Document] = []  # Files in an archive that are of no known format.
        self.used: set[Document] = set()
        self._found: dict[Document, Found] = {}
        self.begin()
        self._add(sources)

    def _add(self, sources: Sequence[Source]) -> list[Document]:
        opened = [self._unpacker.open(source) for source in sources]
        found = identify([document for documents in opened for document in documents])
        known = []
        for source, documents in zip(sources, opened, strict=True):
            for document in documents:
                if isinstance(each := found[document], Found):
                    known.append(each.document)
                    self.formats[each.document] = each.format
                    self._found[each.document] = each
                elif document.archive:
                    self.strays.append(document)
                else:
                    raise each
            if not any(isinstance(found[document], Found) for document in documents):
                raise InputError("the archive holds no file of a known format", file=source.name)
        return known

    def begin(self) -> None:
        """Start on the next import."""
        self.report = Report()
        self.taken: list[Document] = []  # As they were given, so a workbook is still one.

    def unused(self, format: str) -> list[Document]:
        return [d for d, found in self.formats.items() if found.name == format and d not in self.used]

    def take(self, document: Document) -> None:
        """Make a document part of the current import, so that it does not become one of its own."""
        self.used.add(document)
        found = self._found.get(document)
        self.taken.append(found.original if found else document)
        for note in found.notes if found else ():
            self.report.note(note)
        if columns := self.columns_of(document):
            self.take(columns)

    def columns_of(self, document: Document) -> Document | None:
        """The file of columns that explains a table."""
        return found.columns if (found := self._found.get(document)) else None

    @contextmanager
    def inside(self, document: Document) -> Iterator[None]:
        """Errors and notes raised within name this document."""
        before, self.report.file = self.report.file, base_name(document.name)
        try:
            yield
        except InputError as error:
            raise error.at(document.name) from None
        finally:
            self.report.file = before

    def find(self, name: str, near: Document) -> Document:
        """Take the file that `near` names. Only a read from disk looks beyond the given files."""
        folder = posixpath.dirname(near.name.replace("\\", "/"))
        path = posixpath.normpath(posixpath.join(folder, name.replace("\\", "/")))
        found = [d for d in self.formats if posixpath.normpath(d.name) == path]
        if not found and self._on_disk and not near.archive:
            places = (Path(path), Path(folder, base_name(name)), Path(f"{path}.gz"))
            if place := next(filter(_is_file, places), None):
                found = [d for d in self.formats if d.name == str(place)] or self._add([Source.load(place)])
        wanted = base_name(name).casefold()
        found = found or [d for d in self.formats if base_name(d.name).casefold() == wanted]
        if not found:
            advice = "it is not there" if self._on_disk else "add that file too"
            raise InputError(f"it needs {name}: {advice}")
        if any(other.data != found[0].data for other in found[1:]):
            raise InputError(f"it needs {name}, and several different files have that name")
        for document in found:
            self.take(document)
        return found[0]


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False
