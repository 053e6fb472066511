"""`nvidia-smi dmon`"""

from scheduler.formats.batch import Batch
from scheduler.formats.dates import moment
from scheduler.formats.report import AtLine
from scheduler.formats.source import Document
from scheduler.formats.table import misfit
from scheduler.formats.telemetry.samples import Samples, reading
from scheduler.model.telemetry import Telemetry
from scheduler.model.units import parse_whole

_COLUMNS = {
    "pwr": "power",
    "gtemp": "temp",
    "temp": "temp",
    "sm": "util",
    "mem": "memutil",
    "fb": "usedmem",
    "sbecc": "ecc1err",
    "dbecc": "ecc2err",
}
_DAY_S = 86_400


def read(document: Document, batch: Batch) -> Telemetry:
    samples, clock = Samples(batch.report), _Clock()
    header: list[str] = []
    lines = {line: text for line, text in document.lines(batch.report) if text.strip()}
    for line, text in lines.items():
        cells = text.lower().replace(",", " ").replace("#", " ").split()
        if "gpu" in cells[:3] and _COLUMNS.keys() & cells:
            header = cells
        elif not cells or not header or text.lstrip().startswith("#"):
            continue
        elif len(cells) < len(header) and line == next(reversed(lines)):
            batch.report.skip("The last row is cut short, and was skipped", line)
        elif len(cells) != len(header):
            raise misfit(cells, header).at(line=line)
        else:
            row = dict(zip(header, cells, strict=True))
            with AtLine(line):
                readings = {_COLUMNS[name]: reading(row[name], name) for name in row if name in _COLUMNS}
                samples.add("", parse_whole(row["gpu"], "gpu"), "", clock.time(row), readings, line)
    if unread := [name for name in header if name not in (*_COLUMNS, "gpu", "date", "time")]:
        batch.report.note(f"These columns are not used: {', '.join(unread)}")
    return samples.finish(dated="date" in header)


class _Clock:
    """`-o T` prints no date, so a time far before the last one belongs to the next day."""

    def __init__(self) -> None:
        self._last = 0.0

    def time(self, row: dict[str, str]) -> float | None:
        if "time" not in row:
            return None
        if "date" in row:
            return moment(f"{row['date']} {row['time']}", "the time")
        time = moment(f"1970-01-01 {row['time']}", "the time")
        self._last = time + _DAY_S * max(0, round((self._last - time) / _DAY_S + 0.45))
        return self._last
