"""A table's cells as values in the model's units."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from scheduler.formats.dates import DAY_AND_MONTH, day_comes_first, moment
from scheduler.formats.report import AtLine, Report
from scheduler.formats.sheet.fields import FIELDS, SERIAL, Field
from scheduler.formats.sheet.mapping import Mapping
from scheduler.formats.table import Table, unguarded
from scheduler.model.errors import InputError
from scheduler.model.units import parse_duration, parse_megabytes, plain

Row = dict[str, Any]  # By the name of the field; an empty cell is left out.
_MISSING = frozenset(["", "-", "na", "n/a", "#n/a", "nan", "none", "null", "unknown", "unlimited"])
_NUMBER = re.compile(r"[-+]?[\d.,' ]+(?:[eE][-+]?\d+)?")
_LENGTH = re.compile(r"(?:\d{1,3}-)?[\d:.,]+|(?:[\d.,]++ ?[wdhms][a-z]*+ ?)++")
_SERIAL_1970_S = 25_569 * 86_400


class Cells:
    def __init__(self, table: Table, mapping: Mapping, report: Report) -> None:
        headings = [heading.casefold() for heading in table.headings]
        self._fields = [field for field in FIELDS[mapping.kind] if field.name in mapping.columns]
        self._mapping, self._report = mapping, report
        self._cells = {}
        for name, column in mapping.columns.items():
            if headings.count(column.heading.casefold()) > 1:
                raise InputError(f"two columns are headed {column.heading}", line=table.header_line)
            self._cells[name] = table.cells(headings.index(column.heading.casefold()))
        # Text must not decide which the decimal mark is.
        numeric = [self._cells[field.name] for field in self._fields if field.quantity != "text"]
        self._table = replace(table, rows=list(map(list, zip(*numeric, strict=True))))
        self._day_first = day_comes_first(
            cell for field in self._fields if field.quantity == "moment" for cell in self._cells[field.name]
        )
        self.dated: bool | None = None  # Whether moments are written as dates.

    def rows(self) -> Iterator[tuple[int, Row]]:
        for index, line in enumerate(self._table.lines):
            with AtLine(line):
                values = [(f.name, self._value(f, self._cells[f.name][index])) for f in self._fields]
            yield line, {name: value for name, value in values if value is not None}

    def _value(self, field: Field, cell: str) -> str | float | None:
        if field.quantity == "text":
            return unguarded(cell) or None
        if cell.lower() in _MISSING:
            return None
        heading, unit = self._mapping.columns[field.name]
        cell, dated = plain(cell), False
        if (_NUMBER.fullmatch(cell) and not DAY_AND_MONTH.match(cell)) or not field.units:
            value, factor = self._table.number(cell, heading), field.units.get(unit, 1)
            value = value * factor if factor >= 1 else value / round(1 / factor)
            if unit == SERIAL:
                value, dated = round(value - _SERIAL_1970_S, 3), True
        elif field.quantity == "memory":
            value = parse_megabytes(cell, heading)
        elif field.quantity in ("amount", "share"):
            value = self._table.number(cell.removesuffix("%"), heading) / 100 ** cell.endswith("%")
        elif field.quantity == "length" or (_LENGTH.fullmatch(cell) and not DAY_AND_MONTH.match(cell)):
            value = parse_duration(cell, heading)
            if re.fullmatch(r"\d+:\d+", cell):
                self._report.note(f"In {heading}, times like 1:30 were read as hours and minutes")
        else:
            value, dated = moment(cell, heading, day_first=self._day_first), True
        if field.quantity == "moment":
            if self.dated not in (None, dated):
                raise InputError(f"{heading} is {cell}: the times must be all dates or all numbers")
            self.dated = dated
        return value
