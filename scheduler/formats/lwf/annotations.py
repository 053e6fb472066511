"""Haizea's annotation files, which change the leases of a trace."""

from typing import Any, NoReturn

from msgspec.structs import replace

from scheduler.formats.batch import Batch
from scheduler.formats.lwf.elements import VOCABULARY, attributes_of, image_of, start_of, take_time, window
from scheduler.formats.markup import At, Element, child, fault, line_of, parse, tag
from scheduler.formats.report import Report
from scheduler.formats.source import Document
from scheduler.model.errors import InputError
from scheduler.model.workload import Job


def read(document: Document, batch: Batch) -> NoReturn:
    raise InputError("annotations need a Haizea .conf that names this file as its annotationfile")


def apply(document: Document, jobs: tuple[Job, ...], report: Report) -> tuple[Job, ...]:
    """They are matched by id or, when none has one, by position."""
    annotations = list(parse(document.data, VOCABULARY).iter("lease-annotation"))
    by_id = any(annotation.get("id") for annotation in annotations)
    index_of = {job.id: index for index, job in enumerate(jobs)}
    changed = list(jobs)
    for position, annotation in enumerate(annotations):
        if by_id and not annotation.get("id"):
            raise fault(annotation, "either all annotations have an id, or none")
        index = index_of.get(annotation.get("id", "").strip(), len(jobs)) if by_id else position
        if index >= len(jobs):
            report.note("Annotations that match no lease were ignored", line_of(annotation))
            continue
        with At(annotation):
            changed[index] = _annotated(changed[index], annotation, report)
    return tuple(changed)


def _annotated(job: Job, annotation: Element, report: Report) -> Job:
    now, exact = job.immediate, job.earliest_s if job.start_s is None else job.start_s
    deadline_s = job.deadline_s
    # Unlike a trace's, these times count from the lease's arrival.
    if (start := child(annotation, "start")) is not None:
        now, exact = start_of(start, report)
        exact = None if exact is None else job.submit_s + exact
    if (deadline := child(annotation, "deadline")) is not None:
        deadline_s = job.submit_s + take_time(deadline, "time", report)
    fields: dict[str, Any] = window(now, exact, deadline_s)
    if (software := child(annotation, "software")) is not None:
        fields["image"] = image_of(software)
    for part in annotation:
        if part.tag not in ("start", "deadline", "software", "extra"):
            report.note(f"<{tag(part)}> in an annotation was ignored", line_of(part))
    return replace(job, extra=(job.extra or {}) | attributes_of(annotation) or None, **fields)
