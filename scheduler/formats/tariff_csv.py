"""Prices and carbon intensity over time, as a table."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from msgspec.structs import replace

from scheduler.formats.batch import Batch
from scheduler.formats.report import Report
from scheduler.formats.source import Document
from scheduler.formats.values import DAY_AND_MONTH, dated, moment, number, quoted, spelled
from scheduler.model.errors import InputError
from scheduler.model.tariff import Rate, Tariff

_DAY_S = 86_400
_CLOCK = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d))?\s*([ap]m)?", re.I)
_NUMBER = re.compile(r"[-+]?[\d.,]+(?:e[-+]?\d+)?", re.I)
_CURRENCY = re.compile(r"[\s$€£¥']")
_HEADINGS = {
    "period": r"^period.s$",
    "co2": r"co2|co₂|carbon",
    "price": r"price",
    "time": r"^(?!.*\b(?:end|to|until)\b).*(?:time|date|hour|start|from)",
}
_UNIX_S = 1e9  # Seconds from here on are dates: this is in 2001.


@dataclass
class _Column:
    heading: str
    cells: list[str]


def read(document: Document, batch: Batch) -> Tariff:
    report = batch.report
    lines, columns = _table(document.text(report), report)
    times, period_s, epoch_s = _times(columns["time"], lines, report)
    prices, co2, periods = (_numbers(columns.get(kind), lines) for kind in ("price", "co2", "period"))
    price_unit, co2_unit = (_unit(columns.get(kind), report) for kind in ("price", "co2"))
    rates = []
    for line, time_s, price, grams in zip(lines, times, prices, co2, strict=True):
        try:
            rates.append((Rate(time_s, price and price / price_unit, grams and grams / co2_unit), line))
        except InputError as error:
            raise error.at(line=line) from None
    rates.sort(key=lambda entry: entry[0].time_s)
    for (before, first), (rate, line) in pairwise(rates):
        if before.time_s == rate.time_s:
            raise InputError(
                f"this time is on line {first} too; across a clock change, add UTC offsets", line=line
            )
    ordered = [rate for rate, _ in rates]
    if period_s and ordered[-1].time_s == _DAY_S:
        report.note("The row for 24:00 was left out: the day starts again there", rates[-1][1])
        ordered[-1:] = [] if ordered[0].time_s == 0 else [replace(ordered[-1], time_s=0)]
        ordered.sort(key=lambda rate: rate.time_s)
    if period_s and ordered[0].time_s:
        ordered.insert(0, replace(ordered[-1], time_s=0))  # The night's rate goes on past midnight.
    return Tariff(tuple(ordered), period_s=periods[0] or period_s, epoch_s=epoch_s)


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(map(str.strip, row)) and not row[0].startswith("#"):
                yield reader.line_num, [cell.strip() for cell in row]
    except csv.Error as error:
        raise InputError(f"the table is broken: {error}", line=reader.line_num) from None


def _kinds(headings: list[str]) -> list[str | None]:
    words = (heading.lower().replace("_", " ") for heading in headings)
    return [
        next((kind for kind, sign in _HEADINGS.items() if re.search(sign, word[:200])), None)
        for word in words
    ]


def _table(text: str, report: Report) -> tuple[list[int], dict[str, _Column]]:
    """The line of each row, and the columns by their meaning."""
    for delimiter in ";\t,":
        rows = _rows(text, delimiter)
        for _, (line, headings) in zip(range(50), rows, strict=False):
            kinds = _kinds(headings)
            if "time" in kinds and {"price", "co2"} & set(kinds):
                return _columns(headings, line, list(rows), report)
    raise InputError("a tariff needs a header with a time column, and a price or CO2 column", line=1)


def _columns(
    headings: list[str], header: int, rows: list[tuple[int, list[str]]], report: Report
) -> tuple[list[int], dict[str, _Column]]:
    rows = [(line, row) for line, row in rows if row != headings]
    if not rows:
        raise InputError("the tariff has a header but no rows", line=header)
    used = max(index for index, kind in enumerate(_kinds(headings)) if kind) + 1
    for line, row in rows:
        if len(row) < used or any(row[len(headings) :]):
            raise InputError(f"the row has {len(row)} cells, and the header {len(headings)}", line=line)
    columns: dict[str, _Column] = {}
    for index, (heading, kind) in enumerate(zip(headings, _kinds(headings), strict=True)):
        if not kind:
            if heading:
                report.note(f"The column {heading} was ignored")
            continue
        column = _Column(heading, [row[index] for _, row in rows])
        first = columns.setdefault(kind, column)
        if first is column:
            continue
        if kind != "time" or not _CLOCK.fullmatch(column.cells[0]) or ":" in first.cells[0]:
            raise InputError(f"both {first.heading} and {heading} could be the {kind}; keep one", line=header)
        first.cells = [f"{day} {time}" for day, time in zip(first.cells, column.cells, strict=True)]
    return [line for line, _ in rows], columns


def _unit(column: _Column | None, report: Report) -> float:
    """What to divide by for money or grams a kWh."""
    if column is None:
        return 1
    words = re.findall(r"[a-z]+|¢", re.sub("co2(?:eq?)?", " ", column.heading.lower()))
    divisor = 1000.0 if "mwh" in words else 1.0
    for names, factor in (
        ("ct cent cents c p pence ¢", 100),
        ("kg", 1e-3),
        ("t", 1e-6),
        ("lb lbs", 1 / 453.59237),
    ):
        if set(names.split()) & set(words):
            divisor *= factor
    if divisor != 1:
        report.note(f"The column {column.heading} was converted to whole money or grams a kWh")
    return divisor


def _numbers(column: _Column | None, lines: list[int]) -> list[float | None]:
    """A comma is the decimal mark if any cell shows that it is; 1,234 alone could be either."""
    if column is None:
        return [None] * len(lines)
    cells = [_CURRENCY.sub("", cell).replace("−", "-") for cell in column.cells]
    doubtful = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
    comma = any(re.fullmatch(r"[^,]*,\d+", cell) and not doubtful.fullmatch(cell) for cell in cells)
    point = not comma and any("." in cell for cell in cells)
    grouped = re.compile(
        r"[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?" if comma else r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"
    )
    values: list[float | None] = []
    for line, cell in zip(lines, cells, strict=True):
        if not (comma or point) and doubtful.fullmatch(cell):
            raise InputError(
                f"{column.heading} is {cell}: a decimal comma, or thousands? Write it like 1234.5", line=line
            )
        if grouped.fullmatch(cell):
            cell = cell.replace("." if comma else ",", "")
        try:
            values.append(number(cell.replace(",", ".") if comma else cell, column.heading) if cell else None)
        except InputError as error:
            raise error.at(line=line) from None
    return values


def _times(
    column: _Column, lines: list[int], report: Report
) -> tuple[list[float], float | None, float | None]:
    """Seconds, the period and the epoch. The first row decides between seconds, times of day and dates."""
    if "" in column.cells:
        raise InputError("the row has no time", line=lines[column.cells.index("")])
    first = column.cells[0]
    if _NUMBER.fullmatch(first) and not DAY_AND_MONTH.match(first):
        times = [time or 0.0 for time in _numbers(column, lines)]
        if re.search(r"hour|\bh\b", column.heading.lower().replace("_", " ")):
            daily = max(times) <= 24
            report.note("Times were read as hours" + ", of a day that repeats" * daily)
            return [time * 3600 for time in times], _DAY_S if daily else None, None
        if min(times) < _UNIX_S:
            if not re.search(r"\b(s|secs?|seconds)\b", column.heading.lower().replace("_", " ")):
                report.note("Times were read as seconds on the workload's clock")
            return times, None, None
    else:
        daily = bool(_CLOCK.fullmatch(first))
        day_first = _day_first(column.cells)
        times = []
        for line, cell in zip(lines, column.cells, strict=True):
            try:
                times.append(_time_of_day(cell) if daily else moment(cell, "the time", day_first=day_first))
            except InputError as error:
                raise error.at(line=line) from None
        if daily:
            return times, _DAY_S, None
        if not re.search(r":\d\d(?:\.\d+)? ?(?:[-+]\d|(?![AP]M)[A-Z])", first):
            report.note("Dates with no time zone were read as UTC")
    epoch_s = min(times)
    return [round(time - epoch_s, 6) for time in times], None, epoch_s


def _day_first(cells: list[str]) -> bool | None:
    """Any date with a number above 12 settles the order for all."""
    for date in filter(None, map(DAY_AND_MONTH.match, cells)):
        if max(int(date[1]), int(date[3])) > 12:
            return int(date[1]) > 12
    return None


def _time_of_day(cell: str) -> float:
    if clock := _CLOCK.fullmatch(cell):
        hours = int(clock[1]) % 12 + 12 * (clock[4].lower() == "pm") if clock[4] else int(clock[1])
        seconds = hours * 3600 + int(clock[2]) * 60 + int(clock[3] or 0)
        if seconds <= _DAY_S:
            return seconds
    raise InputError(f"the time is {quoted(cell)}; like the first, it must be from 00:00 to 24:00")


def write(tariff: Tariff) -> bytes:
    times = [rate.time_s for rate in tariff.rates]
    period = [spelled(tariff.period_s)] if tariff.period_s else []
    if tariff.epoch_s is not None:
        heading, cells = "time", [dated(tariff.epoch_s + time).isoformat() for time in times]
    elif tariff.period_s == _DAY_S and not times[0] and not any(time % 60 for time in times):
        heading, cells, period = "time", [dated(time).strftime("%H:%M") for time in times], []
    else:
        heading, cells = "time_s", list(map(spelled, times))
    rows = [[heading, "price_per_kwh", "co2_g_per_kwh", *["period_s"] * len(period)]]
    for cell, rate in zip(cells, tariff.rates, strict=True):
        values = (rate.price_per_kwh, rate.co2_g_per_kwh)
        rows.append([cell, *("" if value is None else spelled(value) for value in values), *period])
    return "".join(",".join(row) + "\n" for row in rows).encode()
