"""From files to models."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

from msgspec.structs import force_setattr

from scheduler.formats.batch import Batch
from scheduler.formats.registry import FORMATS, Format, Model
from scheduler.formats.source import Document, Source, base_name
from scheduler.formats.unpacking import measure
from scheduler.model.errors import InputError
from scheduler.model.site import Site
from scheduler.model.telemetry import Telemetry
from scheduler.model.workload import Workload

if TYPE_CHECKING:
    from scheduler.model.log import Log

Kind = Literal["workload", "site", "tariff", "telemetry"]


@dataclass(frozen=True)
class Imported:
    """A model, and the report of how it was read."""

    name: str
    kind: Kind
    format: str
    model: Model
    notes: list[str]
    skipped: int
    sources: list[Source]  # The files that it was read from, unpacked.
    losses: list[str] = field(default_factory=list)  # After an edit: what the files do not hold.
    log: "Log | None" = None  # Of an accounting log: all that it recorded.

    def facts(self) -> dict[str, Any]:
        facts: dict[str, Any] = {"name": self.name, "kind": self.kind, "format": self.format}
        if isinstance(self.model, Workload):
            facts["jobs"] = len(self.model.jobs)
            site = self.model.site
        elif isinstance(self.model, Site):
            site = self.model
        elif isinstance(self.model, Telemetry):
            facts |= {"gpus": len(self.model.gpus), "samples": self.model.samples}
            site = None
        else:
            facts["rates"] = len(self.model.rates)
            site = None
        if site:
            facts |= {"nodes": site.nodes, "cores": site.cores, "gpus": site.gpus}
        if self.losses:
            facts["losses"] = self.losses
        return facts | {"skipped": self.skipped, "notes": self.notes}


def read(sources: Sequence[Source]) -> list[Imported]:
    """Read files, grouping those that belong together. It never touches the disk."""
    return _read(Batch(sources, on_disk=False))


def read_paths(paths: Iterable[str | PathLike[str]], columns: Iterable[str] = ()) -> list[Imported]:
    """Read files from disk. Those that a Haizea configuration names are found relative to it.

    `columns` explain the CSV files whose headings are not Rackcast's own.
    """
    sources = []
    for path in map(Path, paths):
        measure(path)
        sources.append(Source.load(path))
    for text in columns:
        from scheduler.formats.sheet.mapping import Mapping

        sources.append(Mapping.parse(text).source("--columns"))
    return _read(Batch(sources, on_disk=True))


def _read(batch: Batch) -> list[Imported]:
    given = list(batch.formats)
    imports: dict[Document, Imported] = {}
    for format in FORMATS:
        for document in batch.unused(format.name):
            if document not in batch.used:
                imports[document] = _import(document, format, batch)
    return [imports[document] for document in given if document in imports] + _gpu_readings(batch, imports)


def _gpu_readings(batch: Batch, imports: dict[Document, Imported]) -> list[Imported]:
    """pbsnodes describes a site, and may also hold readings of its GPUs."""
    snapshots = [document for document, format in batch.formats.items() if format.name == "pbsnodes"]
    if not snapshots:
        return []
    from scheduler.formats.telemetry import gpu_status

    batch.begin()
    if log := gpu_status.read(snapshots, batch):
        return [_imported(log, snapshots[0], batch.formats[snapshots[0]], batch)]
    if batch.report.skipped:
        imports[snapshots[0]].notes.extend(batch.report.notes())
    return []


def _import(document: Document, format: Format, batch: Batch) -> Imported:
    batch.begin()
    batch.take(document)
    try:
        found: Model | Log = format.load().read(document, batch)
        if isinstance(found, Model):
            return _imported(found, document, format, batch)
        from scheduler.formats.logs.derivation import workload_of  # Other formats do without polars.

        workload = workload_of(found, batch.report, of_slurm=format.name.startswith("sacct"))
        return replace(_imported(workload, document, format, batch), log=found)
    except InputError as error:
        raise error.at(document.name) from None


def _imported(model: Model, document: Document, format: Format, batch: Batch) -> Imported:
    if not model.name:
        force_setattr(model, "name", document.stem)  # A copy would check every job again.
    for encoding in sorted({taken.encoding for taken in batch.taken if not taken.root} - {"utf_8"}):
        batch.report.note(f"The text was read as {encoding}")
    for stray in batch.strays:
        if stray.archive == document.archive:
            batch.report.note(
                f"{base_name(stray.name)} in the archive is of no known format and was left out"
            )
    if isinstance(model, Workload) and batch.report.left_out:
        force_setattr(model, "left_out", dict(batch.report.left_out))
    if isinstance(model, Workload) and not model.jobs:
        batch.report.note("There are no jobs")
    sources = [Source(taken.name.removesuffix(".gz"), taken.data) for taken in dict.fromkeys(batch.taken)]
    return Imported(
        model.name,
        cast(Kind, type(model).__name__.lower()),
        format.name,
        model,
        batch.report.notes(),
        batch.report.skipped,
        sources,
    )
