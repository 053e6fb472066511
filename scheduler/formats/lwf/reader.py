"""Leases to jobs, one at a time, so that the tree is never whole in memory."""

from copy import deepcopy
from typing import Any

from lxml import etree
from msgspec.structs import replace

from scheduler.formats import leftovers
from scheduler.formats.batch import Batch
from scheduler.formats.jobs import assemble
from scheduler.formats.lwf.elements import (
    CONTAINERS,
    KEPT,
    VOCABULARY,
    attributes_of,
    image_of,
    node_set,
    node_sets,
    start_of,
    take_time,
    window,
)
from scheduler.formats.lwf.hosts import read_site, with_defaults
from scheduler.formats.markup import (
    At,
    Element,
    child,
    exact_line,
    fault,
    line_of,
    needed,
    stream,
    take,
    take_flag,
    text_of,
)
from scheduler.formats.report import Report
from scheduler.formats.source import Document
from scheduler.model.errors import InputError
from scheduler.model.site import Site
from scheduler.model.workload import Job, Tasks, Workload

_Shapes = dict[bytes, tuple[Tasks, ...]]


def read(document: Document, batch: Batch) -> Workload | Site:
    model = parse(document, batch.report)
    if isinstance(model, Workload) and model.site:
        return replace(model, site=with_defaults(model.site, model.jobs, batch.report))
    return model


def parse(document: Document, report: Report) -> Workload | Site:
    jobs: list[Job] = []
    lines: list[int | None] = []
    shapes: _Shapes = {}
    for element in stream(document.data, VOCABULARY):
        if element.tag == "lease-request":
            lines.append(line_of(element))
            try:
                jobs.append(_job(element, len(jobs) + 1, shapes, report))
            except InputError as error:
                error.line = exact_line(document.data, "lease-request", len(jobs), error.line or lines[-1])
                raise
            element.clear()
            before, parent = element.getprevious(), element.getparent()
            if before is not None and parent is not None and before.tag == element.tag:
                parent.remove(before)
        root = element
    if (stray := next(root.iter("lease"), None)) is not None:
        raise fault(stray, "a <lease> must be inside a <lease-request>")
    name = take(root, "name", "")
    about = child(root, "description")
    description = text_of(about)
    if about is not None:
        about.text = None
    hosts = root if root.tag == "site" else child(root, "site")
    site = None if hosts is None else read_site(hosts, report)
    only_site = not jobs and root.find("lease-requests") is None
    kept = leftovers.keep(root, CONTAINERS, report)
    fields: dict[str, Any] = {
        "name": name,
        "description": description,
        "extra": {KEPT: kept} if kept else None,
    }
    if site and only_site:
        return replace(site, **fields)
    return assemble(
        jobs, lambda n: (None, exact_line(document.data, "lease-request", n, lines[n])), site=site, **fields
    )


def _job(request: Element, position: int, shapes: _Shapes, report: Report) -> Job:
    lease = needed(request, "lease")
    tasks = _shape(lease, shapes, report)
    duration = take_time(needed(lease, "duration"), "time", report)
    real, start = child(request, "realduration"), child(lease, "start")
    deadline, software = child(lease, "deadline"), child(lease, "software")
    run = duration if real is None else take_time(real, "time", report)
    if run > duration:
        report.note("A real duration above the requested one has no effect", line_of(request))
    now, exact = (False, None) if start is None else start_of(start, report)
    fields: dict[str, Any] = window(
        now, exact, None if deadline is None else take_time(deadline, "time", report)
    )
    fields |= {
        "id": take(lease, "id", str(position)),
        "submit_s": take_time(request, "arrival", report),
        "user": take(lease, "user", ""),
        "preemptible": take_flag(lease, "preemptible", True),
        "image": None if software is None else image_of(software),
    }
    extra = attributes_of(lease)
    if kept := leftovers.keep(request, CONTAINERS, report):
        extra[KEPT] = kept
    return Job(
        tasks=tasks,
        run_s=min(run, duration),
        limit_s=duration or None,
        extra=extra or None,
        **fields,
    )


def _shape(lease: Element, shapes: _Shapes, report: Report) -> tuple[Tasks, ...]:
    """Most leases repeat the <nodes> of an earlier one, and share its tasks."""
    nodes = needed(lease, "nodes")
    key = etree.tostring(nodes)
    if key in shapes:
        lease.remove(nodes)
        return shapes[key]
    tasks = tuple(_tasks(element, report) for element in node_sets(lease))
    if not leftovers.keep(deepcopy(nodes), CONTAINERS, Report()):
        shapes[key] = tasks
    return tasks


def _tasks(element: Element, report: Report) -> Tasks:
    with At(element):
        vms = node_set(element, report)
        return Tasks(
            vms.count,
            vms.amounts["CPU"] / 100,
            vms.amounts.get("Memory", 0),
            vms.amounts.get("GPU", 0),
            resources=vms.resources,
            units=vms.units,
        )
