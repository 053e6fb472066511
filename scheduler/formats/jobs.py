"""What the readers of workloads share."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_CORES, within
from scheduler.model.workload import Job, Tasks, Workload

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


@lru_cache(maxsize=4096)  # Equal jobs then share one tuple.
def evenly(
    count: int, cores: float, memory_mb: float, gpus: float, models: tuple[str, ...] = ()
) -> tuple[Tasks, ...]:
    """A job's totals over `count` tasks. Cores and GPUs stay whole: the first tasks get the odd ones."""
    within("the number of tasks", count, 1, MAX_CORES)
    within("the number of cores", cores, 0.001, MAX_CORES)
    shares = [
        divmod(cores, count) if cores >= count and not cores % 1 else (cores / count, 0),
        divmod(gpus, count) if not gpus % 1 else (gpus / count, 0),
    ]
    groups = []
    for first, end in pairwise(sorted({0, count, *(int(odd) for _, odd in shares)})):
        own_cores, own_gpus = (each + (first < odd) for each, odd in shares)
        own_mb = memory_mb * own_cores / cores if shares[0][1] else memory_mb / count
        groups.append(Tasks(end - first, own_cores, own_mb or 0, own_gpus or 0, models if own_gpus else ()))
    return tuple(groups)


def is_title(fields: list[str]) -> bool:
    """Whether a line above the first row of numbers is words rather than a damaged row."""
    return sum(field.lstrip("+-")[:1].isdigit() for field in fields) <= len(fields) / 2


def task_id(app: str, task: str) -> str:
    """The id of a task of a QCG job."""
    return app if app == task else f"{app}/{task}"


def split_id(job_id: str) -> tuple[str, str]:
    app, _, task = job_id.partition("/")
    return (app, task) if app and task and app != task else (job_id, job_id)
