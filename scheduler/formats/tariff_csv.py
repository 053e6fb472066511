"""Prices and carbon intensity over time, as a table."""

import math
import re
from itertools import pairwise

from msgspec.structs import replace

from scheduler.formats.batch import Batch
from scheduler.formats.dates import DAY_AND_MONTH, UNIX_S, dated
from scheduler.formats.headings import SECONDS, unit_in, words_of
from scheduler.formats.limits import MAX_RATES
from scheduler.formats.report import AtLine, Report
from scheduler.formats.source import Document
from scheduler.formats.table import Table, read_table
from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_SECONDS
from scheduler.model.tariff import Rate, Tariff
from scheduler.model.units import quoted, spelled

_DAY_S = 86_400
_CLOCK = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d))?\s*([ap]m)?", re.I)
_NUMBER = re.compile(r"[-+]?[\d.,]+(?:e[-+]?\d+)?", re.I)
_SPAN = re.compile(r"[T ](\d\d:\d\d)-(\d\d:\d\d)$")
_ENERGY = re.compile(r"([kmg]?)w ?h(?![a-z])")
_KWH = {"": 1e-3, "k": 1, "m": 1e3, "g": 1e6}
# What to divide by, for each unit that a heading may name.
_UNITS: dict[str, dict[str, float]] = {
    "price": {r"cts?|(?:euro?)?cents?|c|p|pence|¢|[øö]re|rappen": 100},
    "co2": {r"kg|kilogram\w*": 1e-3, r"t|tonnes?": 1e-6, r"lbs?|pounds?": 1 / 453.59237},
}
_HEADINGS = {
    "period": r"^period.s$",
    "co2": r"^(?!.*price).*(?:co2|co₂|carbon)",
    "price": r"^(?!.*(?:co2|co₂|carbon)).*price",
    "time": r"^(?!.*\b(?:end(?:s|ing)?|to|until)\b).*(?:time|date|hour|start|from)",
}


def read(document: Document, batch: Batch) -> Tariff:
    report = batch.report
    table = read_table([row for _, row in document.lines(report, MAX_RATES)], _is_header, report)
    if table is None:
        raise InputError(
            "a tariff needs a header with a column for when each rate starts, and a price or CO2 column",
            line=1,
        )
    columns = _columns(table, report)
    times, period_s, epoch_s = _times(table, columns["time"], report)
    prices, co2 = (_amounts(table, kind, columns[kind], report) for kind in ("price", "co2"))
    rates = []
    for line, time_s, price, grams in zip(table.lines, times, prices, co2, strict=True):
        with AtLine(line):
            rates.append((Rate(time_s, price, grams), line))
    rates.sort(key=lambda entry: entry[0].time_s)
    for (before, first), (rate, line) in pairwise(rates):
        if before.time_s == rate.time_s:
            raise InputError(f"this time is on line {first} too; over a clock change, add offsets", line=line)
    ordered = [rate for rate, _ in rates]
    if period_s:
        # Any midnight will do as its date, and lines it up with the hours of a dated workload.
        ordered, epoch_s = _around_midnight(ordered, report), 0
        report.note("Times of day are in UTC for a dated workload; for any other, second 0 is midnight")
    if columns["period"]:
        period_s = table.numbers(columns["period"][0])[0]
    return Tariff(tuple(ordered), period_s=period_s, epoch_s=epoch_s)


def _around_midnight(rates: list[Rate], report: Report) -> list[Rate]:
    """A day's last rate goes on until its first."""
    if rates[0].time_s:
        rates = [replace(rates[-1], time_s=0), *rates]
    elif rates[-1].time_s == _DAY_S:
        report.note("The row for 24:00 was left out: the one for 00:00 holds then")
    return [rate for rate in rates if rate.time_s < _DAY_S]


def _kind(heading: str) -> str | None:
    return next(
        (kind for kind, sign in _HEADINGS.items() if re.search(sign, " ".join(words_of(heading)))), None
    )


def _is_header(row: list[str]) -> bool:
    kinds = set(map(_kind, row))
    return "time" in kinds and bool(kinds & {"price", "co2"})


def _columns(table: Table, report: Report) -> dict[str, list[int]]:
    """The columns of each meaning. Only the time may have two: a date and a time of day."""
    columns: dict[str, list[int]] = {kind: [] for kind in _HEADINGS}
    for index, heading in enumerate(table.headings):
        if kind := _kind(heading):
            found = columns[kind]
            found.append(index)
            clocks = [bool(_CLOCK.fullmatch(table.cells(column)[0])) for column in found]
            if len(found) > 1 and (kind != "time" or clocks != [False, True]):
                first = table.headings[found[0]]
                raise InputError(f"{first} and {heading} could both be the {kind}", line=table.header_line)
        elif heading:
            report.note(f"The column {heading} was ignored")
    return columns


def _amounts(table: Table, kind: str, columns: list[int], report: Report) -> list[float | None]:
    """Whole money, or grams, a kWh."""
    if not columns:
        return [None] * len(table.rows)
    heading = table.headings[columns[0]]
    with AtLine(table.header_line):
        divisor = _divisor(kind, heading)
    if divisor != 1:
        report.note(f"The column {heading} was converted to whole money or grams a kWh")
    values = table.numbers(columns[0])
    for line, value in zip(table.lines, values, strict=True):
        if value is None:
            report.note(f"Where {heading} is empty, the run's own setting holds", line)
    return [value and value / divisor for value in values]


def _divisor(kind: str, heading: str) -> float:
    energy = _ENERGY.search(heading.lower())
    words = " ".join(words_of(re.sub("co[2₂](?:eq?)?", " ", _ENERGY.sub(" ", heading.lower()))))
    if kind == "co2" and re.search(r"\btons?\b" if energy else r"\b(?:t|tons?|tonnes?)\b", words):
        raise InputError(f"the unit of {heading} is not clear; name one like g/kWh, t/MWh or lb/MWh")
    amounts = (factor for names, factor in _UNITS[kind].items() if re.search(rf"\b(?:{names})\b", words))
    return math.prod(amounts) * (_KWH[energy[1]] if energy else 1)


def _times(
    table: Table, columns: list[int], report: Report
) -> tuple[list[float], float | None, float | None]:
    """Seconds, the period and the epoch. The first row decides between numbers, times of day and dates."""
    cells = [" ".join(parts).strip() for parts in zip(*map(table.cells, columns), strict=True)]
    if "" in cells:
        raise InputError("the row has no time", line=table.lines[cells.index("")])
    if _NUMBER.fullmatch(cells[0]) and not DAY_AND_MONTH.match(cells[0]):
        heading = table.headings[columns[0]]
        unit = unit_in(heading, SECONDS)
        times = [round((time or 0) * SECONDS[unit or "s"], 6) for time in table.numbers(columns[0])]
        with AtLine(table.header_line):
            if not unit and (
                0 < max(times) <= 24 or 10_000 < min(times) < UNIX_S or max(times) > MAX_SECONDS
            ):
                # They may be hours, a spreadsheet's dates, or milliseconds.
                advice = "name it time_s, time_ms or hour, or write dates like 2025-01-31 14:00"
                raise InputError(f"the numbers in {heading} do not look like seconds; {advice}")
            if min(times) < UNIX_S:
                return times, _period(times, unit, report), None
    else:
        if _CLOCK.fullmatch(cells[0]):
            return table.read(cells, _time_of_day), _DAY_S, None
        spans = [span.groups() for span in map(_SPAN.search, cells[:2]) if span]
        if len(spans) == 2 and spans[0][1] == spans[1][0] != spans[1][1]:  # They would pass for offsets.
            raise InputError(f"the time is {quoted(cells[0])}; give only its start", line=table.lines[0])
        times = table.moments(cells)
        if not re.search(r":\d\d(?:\.\d+)? ?(?:[-+]\d|(?![AP]M)[A-Z])", cells[0]):
            report.note("Dates with no time zone were read as UTC")
    epoch_s = min(times)
    return [round(time - epoch_s, 6) for time in times], None, epoch_s


def _period(times: list[float], unit: str, report: Report) -> float | None:
    """Of times that were bare numbers."""
    daily = unit == "h" and max(times) <= _DAY_S
    if daily and (min(times), max(times)) == (3600, _DAY_S):
        raise InputError("hours from 1 to 24 could be starts or ends; give the starts, 0 to 23")
    if unit == "h":
        report.note("Times were read as hours" + ", of a day that repeats" * daily)
    elif not unit:
        report.note("Times were read as seconds on the workload's clock")
    return _DAY_S if daily else None


def _time_of_day(cell: str) -> float:
    if clock := _CLOCK.fullmatch(cell):
        hours = int(clock[1]) % 12 + 12 * (clock[4].lower() == "pm") if clock[4] else int(clock[1])
        seconds = hours * 3600 + int(clock[2]) * 60 + int(clock[3] or 0)
        if seconds <= _DAY_S:
            return seconds
    raise InputError(f"the time is {quoted(cell)}; like the first, it must be from 00:00 to 24:00")


def write(tariff: Tariff) -> bytes:
    times = [rate.time_s for rate in tariff.rates]
    period = spelled(tariff.period_s) if tariff.period_s else ""
    if (tariff.period_s, tariff.epoch_s, times[0]) == (_DAY_S, 0, 0) and not any(time % 1 for time in times):
        spelling = "%H:%M:%S" if any(time % 60 for time in times) else "%H:%M"
        heading, cells, period = "time", [dated(time).strftime(spelling) for time in times], ""
    elif tariff.epoch_s is not None:
        heading, cells = "time", [dated(tariff.epoch_s + time).isoformat() for time in times]
    else:
        heading, cells = "time_s", list(map(spelled, times))
    columns = {heading: cells}
    for field in ("price_per_kwh", "co2_g_per_kwh"):
        values = [getattr(rate, field) for rate in tariff.rates]
        if any(value is not None for value in values):
            columns[field] = ["" if value is None else spelled(value) for value in values]
    if period:
        columns["period_s"] = [period] * len(cells)
    return "".join(",".join(row) + "\n" for row in (columns, *zip(*columns.values(), strict=True))).encode()
