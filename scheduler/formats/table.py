"""Delimited text as spreadsheets and people save it, for the readers of CSV formats."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice, product
from typing import TypeVar

from scheduler.formats.dates import day_comes_first, moment
from scheduler.formats.report import AtLine, Report
from scheduler.model.errors import InputError
from scheduler.model.units import EITHER_MARK, ambiguous, decimal_mark, parse_number, plain

Value = TypeVar("Value")
Row = tuple[int, list[str]]  # Its line, and its cells.
# A spreadsheet would run such text, or a reader skip its row, without an apostrophe before it.
_UNSAFE = re.compile(r"'*[=+\-@#\t\r]")
_TOP_ROWS = 100
_DELIMITERS = ";\t,|"
_CURRENCY = re.compile(r"^([-+]?)[$€£¥] ?| ?[$€£¥]$")


@dataclass
class Table:
    headings: list[str]
    header_line: int
    lines: list[int]
    rows: list[list[str]]
    delimiter: str

    def cells(self, column: int) -> list[str]:
        for line, row in zip(self.lines, self.rows, strict=True):
            if len(row) <= column or any(row[len(self.headings) :]):
                raise misfit(row, self.headings).at(line=line)
        return [row[column] for row in self.rows]

    def read(self, cells: list[str], parse: Callable[[str], Value]) -> list[Value]:
        """A cell of each row. They repeat, so each spelling is parsed once."""
        known: dict[str, Value] = {}
        for line, cell in zip(self.lines, cells, strict=True):
            if cell not in known:
                with AtLine(line):
                    known[cell] = parse(cell)
        return [known[cell] for cell in cells]

    def moments(self, cells: list[str]) -> list[float]:
        return self.read(cells, partial(moment, what="the time", day_first=day_comes_first(cells)))

    def numbers(self, column: int, bare: Callable[[str], str] = str) -> list[float | None]:
        """An empty cell is None. `bare` takes away what is no part of the number."""
        what = self.headings[column]
        return self.read(
            self.cells(column), lambda cell: self.number(text, what) if (text := bare(cell)) else None
        )

    def number(self, cell: str, what: str) -> float:
        text = cell if cell.isdecimal() else _figures(cell)
        if EITHER_MARK.fullmatch(text):
            # Those who write decimal commas do not put commas between their cells.
            if not (mark := self._decimal_mark or "." * (self.delimiter == "," and "." in text)):
                raise ambiguous(text, what)
            text = text[:-4] + "." * (text[-4] == mark) + text[-3:]
        return parse_number(text, what)

    @cached_property
    def _decimal_mark(self) -> str:
        """The one that the table's numbers show, if they agree."""
        cells = {cell for row in self.rows for cell in row if not cell.isdecimal()}
        marks = {decimal_mark(_figures(cell)) for cell in cells} - {""}
        return marks.pop() if len(marks) == 1 else ""


def misfit(row: list[str], headings: list[str]) -> InputError:
    advice = "is it cut short?" if len(row) < len(headings) else "does a cell hold the separator?"
    return InputError(f"the row has {len(row)} cells, and the header {len(headings)}; {advice}")


def guarded(text: str) -> str:
    return "'" + text if _UNSAFE.match(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _UNSAFE.match(cell) else cell


def split(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """Every row, empty ones too. The lines keep their newlines."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            # Lines within quotes that are divided like rows are rows.
            swallowed = (cell.partition("\n")[2] for cell in row if reader.line_num > line)
            if any(rest.count(delimiter) >= max(1, len(row) - 1) for rest in swallowed):
                raise csv.Error("a quote is not closed")
            yield line, [cell.strip() for cell in row]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"the table is broken: {error}", line=line) from None


def read_table(lines: Sequence[str], is_header: Callable[[list[str]], bool], report: Report) -> Table | None:
    """The rows under the first one that is a header, with whichever delimiter makes it one."""
    # Some programs write their header as a comment.
    for commented, delimiter in product((False, True), _DELIMITERS):
        for index, (line, header) in enumerate(_top(lines, delimiter)):
            headings = [header[0].lstrip("# "), *header[1:]]
            if _is_comment(header) == commented and is_header(headings):
                if index:
                    report.note("Text above the header was ignored")
                body = dict(_body(split(lines, delimiter), line, header, report))
                if not body:
                    raise InputError("the table has a header but no rows", line=line)
                return Table(headings, line, list(body), list(body.values()), delimiter)
    return None


def any_table(lines: Sequence[str], report: Report) -> Table:
    """A table with unknown headings: its header is the first row of words that is as wide as most rows."""
    widths = set()
    for delimiter in _DELIMITERS:
        counts = Counter(_width(row) for _, row in _top(lines, delimiter) if not _is_comment(row))
        widths.add(max(counts, key=lambda width: (counts[width], width), default=0))
    # Decimal commas split rows too, but then no row of words is as wide.
    for width in sorted(widths - {0, 1}, reverse=True):
        if table := read_table(lines, partial(_is_words, width), report):
            return table
    raise InputError("the table has no header; add a first row that names its columns", line=1)


def _top(lines: Sequence[str], delimiter: str) -> Iterator[Row]:
    """The first rows that hold something. A fault may come of the wrong delimiter, so it only ends them."""
    with suppress(InputError):
        yield from islice(((line, row) for line, row in split(lines, delimiter) if any(row)), _TOP_ROWS)


def _body(rows: Iterable[Row], header_line: int, header: list[str], report: Report) -> Iterator[Row]:
    for line, row in rows:
        if line > header_line and any(row) and row != header:
            if not _is_comment(row):
                yield line, row
            elif _width(row) >= len(header) - 1 > 0:
                report.skip("Rows that start with # were skipped as comments", line)


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith(("#", "```"))


def _width(row: list[str]) -> int:
    return max(index for index, cell in enumerate(row, 1) if cell)


def _is_words(width: int, row: list[str]) -> bool:
    words = [cell for cell in row if cell]
    return len(words) >= max(2, width - 1) and all(re.match(r"\W*[^\W\d]", cell) for cell in words)


def _figures(cell: str) -> str:
    return _CURRENCY.sub(r"\1", plain(cell))
