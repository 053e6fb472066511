"""`nvidia-smi --query-gpu=... --format=csv`"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from scheduler.formats.batch import Batch
from scheduler.formats.report import Report
from scheduler.formats.source import Document
from scheduler.formats.table import Table, read_table
from scheduler.formats.telemetry.samples import Samples, bare, check_size
from scheduler.model.errors import InputError
from scheduler.model.telemetry import Telemetry
from scheduler.model.units import parse_whole

# The first of each that the file has is read.
_FIELDS = {
    "fan": ("fan.speed",),
    "mem": ("memory.total",),
    "usedmem": ("memory.used",),
    "util": ("utilization.gpu",),
    "memutil": ("utilization.memory",),
    "ecc": ("ecc.mode.current",),
    "ecc1err": ("ecc.errors.corrected.volatile.total", "ecc.errors.corrected.aggregate.total"),
    "ecc2err": ("ecc.errors.uncorrected.volatile.total", "ecc.errors.uncorrected.aggregate.total"),
    "temp": ("temperature.gpu",),
    "power": ("power.draw", "power.draw.average", "power.draw.instant"),
}
_KNOWN = {field for fields in _FIELDS.values() for field in fields}
_IDS = ("uuid", "gpu_uuid", "pci.bus_id", "gpu_bus_id", "serial", "gpu_serial")
_HOSTS, _NAMES = ("hostname", "host", "node"), ("name", "gpu_name")


def _field(heading: str) -> str:
    return heading.partition("[")[0].rstrip().lower()


class _Columns:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.fields = [_field(heading) for heading in table.headings]
        self.unread = dict.fromkeys(filter(None, self.fields))

    def find(self, *names: str) -> int | None:
        name = next((name for name in names if name in self.fields), None)
        if name is None:
            return None
        self.unread.pop(name, None)
        return self.fields.index(name)

    def texts(self, *names: str) -> list[str]:
        column = self.find(*names)
        return [] if column is None else self.table.cells(column)


def read(document: Document, batch: Batch) -> Telemetry:
    check_size(document.data.count(b"\n") - 1)
    lines = [row for _, row in document.lines(batch.report)]
    table = read_table(lines, _is_header, batch.report)
    if table is None:
        raise InputError(
            "this nvidia-smi log has no header, so its columns are unknown. Add a first line with the fields "
            "that were queried, such as: timestamp, index, utilization.gpu, power.draw",
            line=1,
        )
    table = _whole_rows(table, lines[-1].endswith("\n"), batch.report)
    columns = _Columns(table)
    found = {metric: at for metric, names in _FIELDS.items() if (at := columns.find(*names)) is not None}
    values = zip(*(table.numbers(at, bare) for at in found.values()), strict=True)
    blank = [""] * len(table.rows)
    hosts, models = columns.texts(*_HOSTS) or blank, columns.texts(*_NAMES) or blank
    models = [" ".join(model.split()) for model in models]
    hosts = [host if host and bare(host) else "" for host in hosts]
    times = table.moments(stamps) if (stamps := columns.texts("timestamp")) else []
    indices = _indices(columns, hosts, models, times, batch.report)
    samples = Samples(batch.report)
    for n, (line, row) in enumerate(zip(table.lines, values, strict=True)):
        time = times[n] if times else None
        samples.add(hosts[n], indices[n], models[n], time, dict(zip(found, row, strict=True)), line)
    if unread := list(columns.unread):
        more = f" and {len(unread) - 6} more" * (len(unread) > 6)
        batch.report.note(f"These columns are not used: {', '.join(unread[:6])}{more}")
    return samples.finish()


def _is_header(row: list[str]) -> bool:
    return any(_field(cell) in _KNOWN for cell in row) and not any("," in cell for cell in row)


def _whole_rows(table: Table, ended: bool, report: Report) -> Table:
    """A logger that is stopped leaves its last row unfinished, perhaps in the middle of a number."""
    last, before = table.rows[-1], table.rows[-2:][0]
    lost_unit = bare(last[-1]) == last[-1] and bare(before[-1]) not in ("", before[-1])
    if len(last) < len(before) or (lost_unit and not ended):
        report.skip("The last row is cut short, and was skipped", table.lines[-1])
        return replace(table, lines=table.lines[:-1], rows=table.rows[:-1])
    return table


def _indices(
    columns: _Columns, hosts: list[str], models: list[str], times: list[float], report: Report
) -> list[int]:
    if cells := columns.texts("index"):
        return columns.table.read(cells, lambda cell: parse_whole(cell, "index"))
    ids = columns.texts(*_IDS)
    if not ids and len(set(hosts)) == 1 and (size := _poll_size(times)) > 1:
        report.note(
            f"The log has no index column; its rows come {size} at a time, so it is read as {size} GPUs"
        )
        return [row % size for row in range(len(hosts))]
    if not ids and (not times or len(set(zip(hosts, models, strict=True))) > 1):
        report.note("The log has no index column, so a node's rows of one model are read as one GPU")
    seen: dict[str, dict[str, int]] = defaultdict(dict)
    return [seen[host].setdefault(id, len(seen[host])) for host, id in zip(hosts, ids or models, strict=True)]


def _poll_size(times: list[float]) -> int:
    """How many rows each poll printed: they follow each other far more closely than the polls do."""
    gaps = np.diff(times)
    for size in range(2, min(17, len(times) // 2 + 1)):
        between = np.arange(len(gaps)) % size == size - 1
        if 4 * np.quantile(gaps[~between], 0.9) < np.quantile(gaps[between], 0.1):
            return size
    return 1
