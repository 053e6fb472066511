"""Starting runs, following them, and their results."""

from datetime import datetime
from typing import Annotated, Any

from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from ninja import Query, Router, Status
from ninja.errors import HttpError
from pydantic import BaseModel, Field

from dashboard.accounts import gate, trash
from dashboard.api import items
from dashboard.api.common import FILE, Body, Id, InProject, Page, Paging, Row, Word, answers
from dashboard.charts import downloads
from dashboard.library.models import RUN_INPUTS
from dashboard.runs import drafts, lifecycle, models, setting_specs
from dashboard.runs.precedence import declared
from scheduler.analysis import export
from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_NODES
from scheduler.model.result import Result
from scheduler.model.settings import Settings
from scheduler.policies import presets

router = Router()
Value = Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=500)] | bool | int | float | None
_SETTINGS: dict[str, Any] = {
    spec.name: {"description": " ".join(filter(None, [spec.about, spec.unit and f"In {spec.unit}."]))}
    | ({"examples": list(spec.choices)} if spec.choices else {})
    for spec in setting_specs.for_policy(Settings().policy)
}


class NewRun(Body):
    model_config = {"json_schema_extra": {"examples": [{"workload": "0123456789ab", "policy": "easy"}]}}

    workload: items.Reference
    site: items.Reference | None = None
    nodes: int | None = Field(
        None, ge=1, le=MAX_NODES, description="One-core nodes. With no site either, it is the workload's own."
    )
    tariff: items.Reference | None = None
    policy: Word = Field("", description="A preset or plug-in. By default, the one that the input names.")
    settings: dict[Word, Value] = Field(
        {}, description="As for `--set`; null unsets.", json_schema_extra={"properties": _SETTINGS}
    )
    name: Word = ""

    def unsaved(self, request: HttpRequest) -> models.Run:
        if self.site and self.nodes:
            raise InputError("give a site or a number of nodes, not both", field="nodes")
        inputs = {
            kind: items.referred(request, kind, text) for kind in RUN_INPUTS if (text := getattr(self, kind))
        }
        # Spelt as the run form spells them, or "Run again" would not find them.
        overrides = {declared(name): as_typed(value) for name, value in self.settings.items()}
        maker, policy = gate.maker(request), self.policy and presets.find(self.policy).name
        return models.Run(**maker._asdict(), nodes=self.nodes, policy=policy, overrides=overrides, **inputs)


def as_typed(value: Value) -> str:
    """As in the run form, so that the simulator judges both alike: true is no number of watts."""
    return "" if value is None else ("yes" if value else "no") if isinstance(value, bool) else str(value)


class Run(BaseModel):
    id: str
    name: str
    state: models.State
    error: str = Field(description="Why it was refused or failed.")
    jobs_done: int
    jobs_total: int
    workload: str
    site: str | None
    nodes: int | None
    tariff: str | None
    policy: str
    settings: dict[str, str] = Field(description="Those that were asked for, as text.")
    files: list[str] = Field(description="The names of its result's files, once it is done.")
    created_at: datetime
    finished_at: datetime | None


class Search(Paging, InProject):
    state: models.State | None = None


def _shown(run: models.Run) -> Run:
    return Run(
        id=run.pk,
        name=run.name,
        state=models.State(run.state),
        error=run.error,
        jobs_done=run.jobs_done,
        jobs_total=run.jobs_total,
        workload=items.reference(run.workload),
        site=items.reference(run.site) if run.site else None,
        nodes=run.nodes,
        tariff=items.reference(run.tariff) if run.tariff else None,
        policy=run.resolved["policy"],
        settings={name: as_typed(value) for name, value in run.overrides.items()},
        files=list(downloads.NAMES) if run.state == models.State.DONE else [],
        created_at=run.created_at,
        finished_at=run.finished_at,
    )


def _result(request: HttpRequest, key: str) -> Result:
    run = gate.viewable_run(request, key)
    if run.state != models.State.DONE:
        raise HttpError(409, f"The run has no result: its state is {run.state}.")
    return run.result()


@router.post("", response=answers(201, Run), operation_id="start_run")
def start_run(request: HttpRequest, asked: NewRun) -> Any:
    """It is checked at once and then queued. Ask for it until its state is neither queued nor running."""
    run = asked.unsaved(request)
    run.name = asked.name.strip()
    drafts.complete(run)
    lifecycle.submit(run)
    return Status(201, _shown(run))


@router.get("", response=answers(200, Page[Run]), operation_id="list_runs")
def list_runs(request: HttpRequest, search: Query[Search]) -> Any:
    """The newest come first. A sweep's runs are not listed: the sweep names them."""
    found = gate.runs(request).filter(listed=True).select_related("workload", "site", "tariff")
    return search.of(found.filter(state=search.state) if search.state else found, _shown)


@router.get("/{id}", response=answers(200, Run), operation_id="get_run")
def get_run(request: HttpRequest, id: Id) -> Any:
    return _shown(gate.viewable_run(request, id))


@router.delete("/{id}", response=answers(204, None), operation_id="delete_run")
def delete_run(request: HttpRequest, id: Id) -> Any:
    """It goes to the bin. A sweep or comparison that holds it keeps its result."""
    trash.put(gate.editable_run(request, id))
    return Status(204, None)


@router.post("/{id}/cancel", response=answers(200, Run), operation_id="cancel_run")
def cancel_run(request: HttpRequest, id: Id) -> Any:
    """A run that has ended stays as it is."""
    lifecycle.cancel(gate.editable_run(request, id))
    return get_run(request, id)


@router.get("/{id}/summary", response=answers(200, dict[str, Any]), operation_id="get_summary")
def get_summary(request: HttpRequest, id: Id) -> HttpResponse:
    """The figures, every setting, the notes and the audit's verdict, as in summary.json."""
    return HttpResponse(export.summary_json(_result(request, id)), content_type="application/json")


@router.get("/{id}/jobs", response=answers(200, Page[Row]), operation_id="list_jobs")
def list_jobs(request: HttpRequest, id: Id, paging: Query[Paging]) -> Any:
    """The rows of jobs.csv. Unknown is null."""
    jobs = _result(request, id).jobs
    return {
        "count": jobs.height,
        "results": jobs.slice(paging.offset, paging.limit).fill_nan(None).to_dicts(),
    }


@router.get(
    "/{id}/files/{name}", response=answers(200, None), operation_id="download_result", openapi_extra=FILE
)
def download_result(request: HttpRequest, id: Id, name: str) -> HttpResponseBase:
    """One of the run's `files`."""
    _result(request, id)
    if name not in downloads.NAMES:
        raise Http404
    return downloads.download(request, id, name)
