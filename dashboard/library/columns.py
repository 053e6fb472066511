"""The preview on which the user says what a CSV file's columns hold.

The file stays in the browser until they agree, and its first rows travel with the form. So the server keeps
nothing of an upload that is given up, or whose names are to be replaced.
"""

from dataclasses import dataclass, replace
from typing import Any

import msgspec
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_POST

from scheduler.formats.report import Report
from scheduler.formats.sheet.fields import FIELDS
from scheduler.formats.sheet.mapping import SAMPLE_ROWS, Column, Mapping, guess
from scheduler.formats.sheet.reader import model_of
from scheduler.formats.source import base_name
from scheduler.formats.table import Table
from scheduler.model import units
from scheduler.model.errors import InputError
from scheduler.model.site import Node
from scheduler.model.workload import Job, Workload

SHOWN_ROWS = 5
UNIT_TITLES = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "min": "minutes", "h": "hours"}
UNIT_TITLES |= {"d": "days", "spreadsheet": "spreadsheet dates", "whole": "whole ones"}


@dataclass(frozen=True)
class Question:
    file: str
    sample: Table
    mapping: Mapping
    settled: list[str]  # The mappings of the upload's earlier tables.

    @classmethod
    def about(cls, file: str | None, table: Table, guessed: Mapping, settled: list[str]) -> "Question":
        sample = replace(table, lines=table.lines[:SAMPLE_ROWS], rows=table.rows[:SAMPLE_ROWS])
        return cls(base_name(file or ""), sample, guessed, settled)

    @classmethod
    def answered(cls, form: QueryDict) -> "Question":
        try:
            sample = msgspec.json.decode(form.get("sample", ""), type=Table)
        except msgspec.DecodeError:
            raise BadRequest from None
        kind = form.get("kind", "")
        if kind not in FIELDS or not sample.rows or len(sample.lines) != len(sample.rows):
            raise BadRequest
        chosen = {
            field.name: Column(heading, unit if unit in field.units else next(iter(field.units), ""))
            for field in FIELDS[kind]
            for heading, unit in [(form.get(f"column-{field.name}"), form.get(f"unit-{field.name}", ""))]
            if heading and heading in sample.headings
        }
        mapping = Mapping(kind, chosen) if kind == form.get("shown-kind") else guess(sample, kind)
        return cls(form.get("file", ""), sample, mapping, form.getlist("settled"))

    def page(self, request: HttpRequest, error: str = "", status: int = 200) -> HttpResponse:
        fields = [
            (field, self.mapping.columns.get(field.name), [(u, UNIT_TITLES.get(u, u)) for u in field.units])
            for field in FIELDS[self.mapping.kind]
        ]
        context = {
            "question": self,
            "sample": msgspec.json.encode(self.sample).decode(),
            "rows": self.sample.rows[:SHOWN_ROWS],
            "fields": fields,
            **self._outcome(),
        }
        return render(
            request, "library/columns.html", context | ({"error": error} if error else {}), status=status
        )

    def _outcome(self) -> dict[str, Any]:
        report = Report()
        try:
            model = model_of(self.sample, self.mapping, report)
        except InputError as error:
            return {"error": str(error)}
        if isinstance(model, Workload):
            read = [_job(job) for job in model.jobs[:SHOWN_ROWS]]
        else:
            read = [_node(node) for node in model.children[:SHOWN_ROWS] if isinstance(node, Node)]
        return {"read": read, "notes": report.notes()}


@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    return Question.answered(request.POST).page(request)


def _job(job: Job) -> dict[str, str]:
    wait_s = None if job.recorded_start_s is None else job.recorded_start_s - job.submit_s
    lengths = {"Arrives after": job.submit_s, "Waited": wait_s, "Runs for": job.work_s, "Limit": job.limit_s}
    return {
        "Id": job.id,
        **{title: "" if seconds is None else units.duration(seconds) for title, seconds in lengths.items()},
        "Cores": f"{job.cores:,g}",
        "Memory": units.memory(job.memory_mb) if job.memory_mb else "",
        "GPUs": f"{job.gpus:,g}",
        "User": job.user,
        "Queue": job.queue,
    }


def _node(node: Node) -> dict[str, str]:
    return {
        "Name": node.name,
        "How many": f"{node.count:,}",
        "Cores": f"{node.cores:,}",
        "Memory": "unlimited" if node.memory_mb is None else units.memory(node.memory_mb),
        "GPUs": ", ".join(f"{gpu.count} {gpu.model}".strip() for gpu in node.gpus),
        "Partitions": ", ".join(node.partitions),
    }
