"""Delimited text as spreadsheets and people save it, for the readers of CSV formats."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from statistics import multimode

from scheduler.formats.values import number
from scheduler.model.errors import InputError

_TITLE_ROWS = 50
_DELIMITERS = ";\t,|"
_SYMBOLS = re.compile(r"[\s$€£¥'’]")
_EITHER = re.compile(
    r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
)  # 1,234 and 1.234 do not show which mark is the decimal one.
_DECIMAL = re.compile(
    r"[-+]?(?:\d*|\d{1,3}(?:\.\d{3})+(?=,)|\d{1,3}(?:,\d{3})+(?=\.))([.,])\d+(?:[eE][-+]?\d+)?"
)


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
                raise InputError(
                    f"the row has {len(row)} cells, and the header {len(self.headings)}", line=line
                )
        return [row[column] for row in self.rows]

    def numbers(self, column: int) -> list[float | None]:
        """An empty cell is None."""
        values: list[float | None] = []
        for line, cell in zip(self.lines, self.cells(column), strict=True):
            try:
                values.append(self.number(cell, self.headings[column]) if cell else None)
            except InputError as error:
                raise error.at(line=line) from None
        return values

    def number(self, cell: str, what: str) -> float:
        if cell.isdecimal() and len(cell) < 20:  # Most are, and need no search for the decimal mark.
            return float(cell)
        text, mark = _bare(cell), self._decimal_mark
        if not mark and _EITHER.fullmatch(text):
            if "," in text or self.delimiter == ";":
                raise InputError(f"{what} is {text}: decimals or thousands? Write it like 1234 or 1.2340")
            mark = "."
        grouping = "." if mark == "," else ","
        if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+(?:[{mark or '.'}]\d+)?", text):
            text = text.replace(grouping, "")
        return number(text.replace(",", ".") if mark == "," else text, what)

    @cached_property
    def _decimal_mark(self) -> str:
        """One for the whole table, from the first cell that shows it."""
        for text in (_bare(cell) for row in self.rows for cell in row if not cell.isdecimal()):
            if (found := _DECIMAL.fullmatch(text)) and not _EITHER.fullmatch(text):
                return found[1]
        return ""


def read_table(text: str, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The rows under the first one that is a header, with whichever delimiter makes it one."""
    for delimiter in _DELIMITERS:
        rows = _rows(text, delimiter)
        for line, headings in islice(rows, _TITLE_ROWS):
            if is_header(headings):
                body = {number: row for number, row in rows if row != headings}
                if not body:
                    raise InputError("the table has a header but no rows", line=line)
                return Table(headings, line, list(body), list(body.values()), delimiter)
    return None


def any_table(text: str) -> Table:
    """A table with unknown headings: its header is the first row of words that is as wide as most rows."""
    widths = {
        delimiter: max(multimode(map(_width, islice(_rows(text, delimiter), 2 * _TITLE_ROWS))), default=0)
        for delimiter in _DELIMITERS
    }
    # Decimal commas split rows too, but then no row of words is as wide.
    for width in sorted({width for width in widths.values() if width > 1}, reverse=True):
        if table := read_table(text, partial(_is_words, width)):
            return table
    raise InputError("the table has no header; add a first row that names its columns", line=1)


def _width(row: tuple[int, list[str]]) -> int:
    return max(index for index, cell in enumerate(row[1], 1) if cell)


def _is_words(width: int, row: list[str]) -> bool:
    words = [cell for cell in row if cell]
    return len(words) >= max(2, width - 1) and all(re.match(r"\W*[^\W\d]", cell) for cell in words)


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(map(str.strip, row)) and not row[0].startswith(("#", "```")):
                yield reader.line_num, [cell.strip() for cell in row]
    except csv.Error as error:
        raise InputError(f"the table is broken: {error}", line=reader.line_num) from None


def _bare(cell: str) -> str:
    return _SYMBOLS.sub("", unicodedata.normalize("NFKC", cell)).replace("−", "-")
