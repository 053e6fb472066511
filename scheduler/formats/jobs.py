"""What the readers of workloads share."""

from collections.abc import Callable, Sequence
from typing import Any

from scheduler.model.errors import InputError
from scheduler.model.workload import Job, Workload

Place = tuple[str | None, int | None]  # File and line.


def assemble(jobs: Sequence[Job], place: Callable[[int], Place], **fields: Any) -> Workload:
    """A workload, or an error at the place of the job that repeats an id or has an impossible parent."""
    try:
        return Workload(tuple(jobs), **fields)
    except InputError as error:
        index = _culprit(jobs, error)
        raise error if index is None else error.at(*place(index)) from None


def _culprit(jobs: Sequence[Job], error: InputError) -> int | None:
    index_of: dict[str, int] = {}
    for index, job in enumerate(jobs):
        if index_of.setdefault(job.id, index) != index:
            return index
    for index, job in enumerate(jobs):
        if job.after and any(parent.job not in index_of for parent in job.after.parents()):
            return index
    return index_of.get(error.cause.rpartition(" -> ")[2])


def is_title(fields: list[str]) -> bool:
    """Whether a line above the first row of numbers is words rather than a damaged row."""
    return sum(field.lstrip("+-")[:1].isdigit() for field in fields) <= len(fields) / 2


def task_id(app: str, task: str) -> str:
    """The id of a task of a QCG job."""
    return app if app == task else f"{app}/{task}"


def split_id(job_id: str) -> tuple[str, str]:
    app, _, task = job_id.partition("/")
    return (app, task) if app and task and app != task else (job_id, job_id)
