"""What dcgm-exporter serves, in Prometheus's text format: one scrape, or many one after another."""

import re
from collections import Counter

from scheduler.formats.batch import Batch
from scheduler.formats.report import AtLine, Report
from scheduler.formats.source import Document
from scheduler.formats.telemetry.samples import Readings, Samples, check_size, reading
from scheduler.model.errors import InputError
from scheduler.model.telemetry import Telemetry
from scheduler.model.units import parse_number, parse_whole

_FIELDS = {
    "GPU_UTIL": "util",
    "MEM_COPY_UTIL": "memutil",
    "POWER_USAGE": "power",
    "GPU_TEMP": "temp",
    "FAN_SPEED": "fan",
    "FB_USED": "usedmem",
    "FB_TOTAL": "mem",
    "ECC_CURRENT": "ecc",
    "ECC_SBE_VOL_TOTAL": "ecc1err",
    "ECC_DBE_VOL_TOTAL": "ecc2err",
}
_SAMPLE = re.compile(r"(DCGM_\w+)\s*\{(.*)\}\s*(\S+)(?:\s+(\S+))?", re.I)
_LABEL = re.compile(r'\b(\w+)\s*=\s*"((?:[^"\\]|\\.)*+)"')
_MILLISECONDS = 1e11  # Prometheus counts in them and OpenMetrics in seconds; no real date is near this.

Gpu = tuple[str, int]


def read(document: Document, batch: Batch) -> Telemetry:
    """Scrapes that are uploaded together make one log."""
    samples = Samples(batch.report)
    for each in (document, *batch.unused("dcgm")):
        batch.take(each)
        with batch.inside(each):
            _scrapes(each, samples, batch.report)
    return samples.finish()


def _scrapes(document: Document, samples: Samples, report: Report) -> None:
    # Without a time, a GPU's nth value of a metric belongs to the nth scrape.
    found: dict[tuple[Gpu, float | None, int], tuple[Readings, str, int]] = {}
    scrapes: Counter[tuple[Gpu, str]] = Counter()
    before = (("", 0), "", "")
    unread: dict[str, None] = {}
    lines = {line: row.strip() for line, row in document.lines(report) if row.strip()}
    for line, row in lines.items():
        if not row.upper().startswith("DCGM_"):
            if not row.startswith("#"):
                report.note("Lines that are no DCGM metric were left out", line)
            continue
        if not (sample := _SAMPLE.fullmatch(row)):
            if line < next(reversed(lines)):
                raise InputError('the line is not of the form NAME{gpu="0",...} value', line=line)
            report.note("The last line is cut short, and was left out", line)
            continue
        if not (metric := _FIELDS.get(sample[1].upper().removeprefix("DCGM_FI_DEV_"))):
            unread[sample[1]] = None
            continue
        labels = {name.lower(): value for name, value in _LABEL.findall(sample[2])}
        with AtLine(line):
            gpu = (
                labels.get("hostname", labels.get("instance", "")),
                parse_whole(labels.get("gpu", ""), "the gpu label"),
            )
            value, time = (
                reading(sample[3], sample[1]),
                parse_number(sample[4], "the time") if sample[4] else None,
            )
        scrape = 0
        if time is None:
            # A GPU's MIG instances or pods repeat its value on neighbouring lines, under other labels.
            repeats = before[:2] == (gpu, metric) and before[2] != sample[2]
            scrapes[gpu, metric] += not repeats
            scrape, before = scrapes[gpu, metric], (gpu, metric, sample[2])
        elif time > _MILLISECONDS:
            time /= 1000
        found.setdefault((gpu, time, scrape), ({}, labels.get("modelname", ""), line))[0][metric] = value
        check_size(len(found))
    for (gpu, time, _), (readings, model, line) in found.items():
        samples.add(*gpu, model, time, readings, line)
    if unread:
        report.note(
            f"These metrics are not used: {', '.join(list(unread)[:6])}" + ", ..." * (len(unread) > 6)
        )
