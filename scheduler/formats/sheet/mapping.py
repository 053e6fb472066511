"""Which column holds what, and in which unit: as the user says, or as a guess to put before them."""

import csv
import io
import re
import shlex
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from scheduler.formats.batch import Batch
from scheduler.formats.headings import UNIT_OF, unit_in, words_of
from scheduler.formats.sheet.fields import FIELDS, SERIAL, Field
from scheduler.formats.source import Document, Source
from scheduler.formats.table import Table, split
from scheduler.model.errors import InputError
from scheduler.model.units import quoted

VERSION = 1
SAMPLE_ROWS = 200


class Column(NamedTuple):
    heading: str
    unit: str = ""


@dataclass(frozen=True)
class Mapping:
    kind: str  # A key of FIELDS.
    columns: dict[str, Column]  # By the name of the field.

    def __str__(self) -> str:
        entries = [f"{name}={':'.join(filter(None, column))}" for name, column in self.columns.items()]
        text = io.StringIO()
        csv.writer(text, lineterminator="").writerow([self.kind, *entries])
        return text.getvalue()

    @classmethod
    def parse(cls, text: str) -> "Mapping":
        """From `jobs,submit_s=created:ms,cores=cpus`."""
        try:
            [(_, (kind, *entries))] = split([text.strip() or ","], ",")
        except InputError:
            raise InputError("the columns must be named on one line") from None
        if (kind := kind.lower()) not in FIELDS or not any(entries):
            raise InputError(
                "the columns must be jobs or nodes and then their fields, like jobs,submit_s=created:ms"
            )
        fields, columns = {field.name: field for field in FIELDS[kind]}, {}
        for entry in filter(None, entries):
            name, _, heading = (part.strip() for part in entry.partition("="))
            if (name := name.lower()) not in fields or not heading:
                raise InputError(f"{quoted(entry)} is not FIELD=HEADING; the fields are {', '.join(fields)}")
            if name in columns:
                raise InputError(f"the columns name {name} twice")
            units = {unit.lower(): unit for unit in fields[name].units}
            before, colon, unit = heading.rpartition(":")
            if colon and units and unit.lower() not in units:
                raise InputError(
                    f"the unit of {name} is {quoted(unit)}; choose from {', '.join(units.values())}"
                )
            default = Column(heading, next(iter(units.values()), ""))
            columns[name] = Column(before, units[unit.lower()]) if colon and units else default
        return cls(kind, columns)

    def source(self, name: str) -> Source:
        """As a file, which is kept beside its table so that the two can be read again."""
        return Source(name, f"Rackcast columns {VERSION}\n{self}\n".encode())

    def fits(self, table: Table) -> bool:
        headings = {heading.casefold() for heading in table.headings}
        return all(column.heading.casefold() in headings for column in self.columns.values())

    @property
    def own(self) -> bool:
        """Whether these are Rackcast's own headings, whose meaning and units need no confirmation."""
        needed = {"submit_s"} if self.kind == "jobs" else {"cores"}
        return needed <= self.columns.keys() and all(
            own_name(column.heading) == name for name, column in self.columns.items()
        )


class UnknownColumns(InputError):
    """A table that needs a mapping, with what a preview needs to ask for one."""

    def __init__(self, table: Table, guessed: Mapping) -> None:
        super().__init__(
            f"its headings are not Rackcast's own: {', '.join(table.headings[:40])}. Check the columns and "
            f"units of this guess, and add it to the command:\n  --columns {shlex.quote(str(guessed))}",
            line=table.header_line,
        )
        self.table, self.guessed = table, guessed


def stored(document: Document) -> Mapping:
    first, _, rest = document.text.strip().partition("\n")
    try:
        if first.split()[2:] != [str(VERSION)]:
            raise InputError(f"this Rackcast reads version {VERSION} of a file of columns", line=1)
        return Mapping.parse(rest)
    except InputError as error:
        raise error.at(document.name) from None


def read(document: Document, batch: Batch) -> NoReturn:
    """Tables take the mappings that fit them, so one that is left fits none."""
    headings = ", ".join(column.heading for column in stored(document).columns.values())
    raise InputError(f"no CSV file has all of these headings: {headings}")


def guess(table: Table, kind: str | None = None) -> Mapping:
    if kind is None:
        jobs = guess(table, "jobs")
        timed = jobs.columns.keys() & {"submit_s", "run_s", "recorded_start_s", "recorded_end_s", "limit_s"}
        return jobs if timed or "cores" not in jobs.columns else guess(table, "nodes")
    free = {heading: index for index, heading in enumerate(table.headings) if heading}
    found = {}
    for field in FIELDS[kind]:
        if heading := next((heading for heading in free if own_name(heading) == field.name), None):
            found[field.name] = Column(heading, next(iter(field.units), ""))
            del free[heading]
    for field in FIELDS[kind]:
        fitting = (h for sign in field.signs for h in free if _suggests(h, sign, field))
        if field.name not in found and (heading := next(fitting, None)):
            index = free.pop(heading)
            cells = [row[index] for row in table.rows[:SAMPLE_ROWS] if len(row) > index]
            found[field.name] = Column(heading, _unit(field, heading, cells))
    return Mapping(kind, {field.name: found[field.name] for field in FIELDS[kind] if field.name in found})


def own_name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.lower())


def _suggests(heading: str, sign: str, field: Field) -> bool:
    words = words_of(heading)
    # gpu_milli is a share of a GPU, where cpu_milli is a number of cores.
    bare = words if field.name == "gpus" else [word for word in words if UNIT_OF.get(word) not in field.units]
    return any(re.fullmatch(sign, "".join(spelling)) for spelling in (words, bare) if spelling)


def like_serials(times: list[float]) -> bool:
    """Whether they could be a spreadsheet's dates of the years 2000 to 2050."""
    return any(time % 1 for time in times) and 36_526 < min(times) <= max(times) < 55_000


def _unit(field: Field, heading: str, cells: list[str]) -> str:
    """The unit that the heading names, else the one in which the values are of a likely size."""
    if unit := unit_in(heading, field.units):
        return unit
    sizes = [float(cell.replace(",", ".")) for cell in cells if re.fullmatch(r"\d+([.,]\d*)?", cell)]
    most = max(sizes, default=0)
    if field.quantity == "moment" and like_serials(sizes):
        return SERIAL
    if field.quantity == "moment" and most > 1e11:
        return "us" if most > 1e14 else "ms"
    if field.quantity == "memory" and most:
        return "GB" if most < 2000 else "bytes" if most > 1e8 else "MB"
    if field.quantity == "share" and most > 1:
        return "thousandths" if most > 100 else "percent"
    return next(iter(field.units), "")
