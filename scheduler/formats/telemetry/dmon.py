"""`nvidia-smi dmon`"""

from scheduler.formats.batch import Batch
from scheduler.formats.source import Document
from scheduler.formats.telemetry.samples import Samples, reading, unix_time
from scheduler.formats.values import whole
from scheduler.model.errors import InputError
from scheduler.model.telemetry import Telemetry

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
    lines = document.text(batch.report).rstrip().splitlines()
    for line, text in enumerate(lines, 1):
        cells = text.lower().replace(",", " ").replace("#", " ").split()
        if "gpu" in cells[:3] and _COLUMNS.keys() & cells:
            header = cells
        elif not cells or not header or text.lstrip().startswith("#"):
            continue
        elif len(cells) < len(header) and line == len(lines):
            batch.report.skip("The last row is cut short, and was skipped", line)
        elif len(cells) != len(header):
            raise InputError(f"the row has {len(cells)} values, and the header {len(header)}", line=line)
        else:
            row = dict(zip(header, cells, strict=True))
            try:
                readings = {_COLUMNS[name]: reading(row[name], name) for name in row if name in _COLUMNS}
                samples.add("", whole(row["gpu"], "gpu"), "", clock.time(row), readings, line)
            except InputError as error:
                raise error.at(line=line) from None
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
            return unix_time(f"{row['date']} {row['time']}")
        time = unix_time(f"1970-01-01 {row['time']}")
        self._last = time + _DAY_S * max(0, round((self._last - time) / _DAY_S + 0.45))
        return self._last
