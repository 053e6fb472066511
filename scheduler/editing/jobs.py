"""Reading and setting a job's fields by path, such as `limit_s`, `tasks.0.gpus` or `after.terms.1.state`."""

import re
from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from scheduler.editing.fields import FIELDS, Count, Field, in_words
from scheduler.model.errors import InputError
from scheduler.model.workload import After, Image, Job, Parent, Phase, Tasks, evenly

TASK_FIELDS = tuple(name for name in Tasks.__struct_fields__ if name != "max_count")  # `count` shows that.
WINDOW = ("start_s", "earliest_s", "deadline_s", "due_s")
TOTALS = {"total_cores": "cores", "total_memory_mb": "memory_mb", "total_gpus": "gpus"}
_VIEWS: dict[str, Callable[[Job], Any]] = {
    **{total: attrgetter(name) for total, name in TOTALS.items()},
    "kind": lambda job: job.kind,
    "run_s": lambda job: job.work_s,
    "parents": lambda job: tuple(dict.fromkeys(p.job for p in job.after.parents())) if job.after else (),
    "image_id": lambda job: job.image.id if job.image else "",
    "image_mb": lambda job: job.image.size_mb if job.image else 0,
}
# What a table, a filter or a bulk change can name. A task's field then stands for each group's.
FLAT = tuple(name for name in FIELDS if name in (*Job.__struct_fields__, *TASK_FIELDS, *_VIEWS))
_ALIASES = {
    "id": "job jobid jobnumber",
    "name": "jobname",
    "submit_s": "submit submitted submittime arrivaltime",
    "run_s": "run duration elapsed",
    "limit_s": "timelimit walltime estimate",
    "start_s": "fixedstart reservation",
    # As in a CSV file, an amount that does not say "a task" is the whole job's.
    "total_cores": "cores cpus procs processors width",
    "total_memory_mb": "memory memorymb mem",
    "total_gpus": "gpus gpu",
    "queue": "partition",
    "parents": "after parent dependson",
    "image_id": "image",
}


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


_SPELLINGS = {
    _plain(spelling): name
    for name in FLAT
    for spelling in (name, name.removesuffix("_s"), FIELDS[name].label, *_ALIASES.get(name, "").split())
}
del _SPELLINGS["start"]  # In a log, that is when the job ran; it must not turn into a reservation.


def named(spelling: str) -> str | None:
    """The field that a column heading or a filter means."""
    return _SPELLINGS.get(_plain(spelling))


def field_at(path: str) -> Field:
    if (name := path.rpartition(".")[2]) not in FIELDS or (name == path and name not in FLAT):
        raise InputError(f"a job has no field {path}", field=path)
    return FIELDS[name]


def getter(name: str) -> Callable[[Job], Any]:
    """For a flat field. A task's field is that of the first group."""
    if name in TASK_FIELDS:
        return lambda job: getattr(job.tasks[0], name)
    return _VIEWS.get(name) or (lambda job: getattr(job, name))


def text(job: Job, path: str) -> str:
    field = field_at(path)
    if path in TASK_FIELDS and path != "units":
        each = [field.text(_field_of(tasks, path)) for tasks in job.tasks]
        return each[0] if len(set(each)) == 1 else " | ".join(each)
    if "." not in path:
        return field.text(getter(path)(job))
    value: Any = job
    for step in path.split("."):
        value = value[int(step)] if step.isdecimal() else _field_of(value, step)
    return field.text(value)


def setter(path: str, typed: str) -> Callable[[Job], Job]:
    """Reads the text once, for any number of jobs. Errors are placed at the path."""
    field = field_at(path)
    try:
        each = [field.value(part) for part in (typed.split("|") if path in TASK_FIELDS else [typed])]
    except InputError as error:
        raise in_words(error, path) from None

    def change(job: Job) -> Job:
        try:
            return _with_tasks(job, path, each) if path in TASK_FIELDS else _with(job, path, each[0])
        except InputError as error:
            raise in_words(error, path) from None

    return change


def _with_tasks(job: Job, name: str, each: list[Any]) -> Job:
    if len(each) not in (1, len(job.tasks)):
        raise InputError(f"give one value, or one for each task group of job {job.id}")
    groups = zip(job.tasks, each * len(job.tasks), strict=False)
    return replace(job, tasks=tuple(_with_field(tasks, name, value) for tasks, value in groups))


def _with_field(tasks: Any, name: str, value: Any) -> Tasks:
    if not isinstance(tasks, Tasks):
        raise InputError("only a task group has a number of tasks")
    if name == "count":
        return replace(tasks, count=int(value), max_count=value.most)
    return replace(tasks, **{name: value})


def _field_of(part: Any, name: str) -> Any:
    return Count.of(part.count, part.max_count) if name == "count" else getattr(part, name)


def _with(job: Job, path: str, value: Any) -> Job:
    match path:
        case "kind":
            return _of_kind(job, value)
        case "run_s":
            return job.lasting(value)
        case total if total in TOTALS:
            return _with_total(job, TOTALS[total], value)
        case count if count.endswith(".count"):
            return _changed(
                job, count.removesuffix(".count"), lambda tasks: _with_field(tasks, "count", value)
            )
        case "parents":
            return with_parents(job, value)
        case "image_id":
            return replace(job, image=Image(value, job.image.size_mb if job.image else 0) if value else None)
        case "image_mb":
            if value and not job.image:
                raise InputError("name the disk image first")
            return replace(job, image=job.image and Image(job.image.id, value))
    return _changed(job, path, lambda _: value)


def _changed(job: Job, path: str, change: Callable[[Any], Any]) -> Job:
    def descend(part: Any, steps: list[str]) -> Any:
        if not steps:
            return change(part)
        step, *rest = steps
        if isinstance(part, tuple) and step.isdecimal() and (index := int(step)) < len(part):
            return (*part[:index], descend(part[index], rest), *part[index + 1 :])
        if step not in getattr(part, "__struct_fields__", ()):
            raise InputError(f"job {job.id} no longer has that part")
        return replace(part, **{step: descend(getattr(part, step), rest)})

    changed: Job = descend(job, path.split("."))
    return changed


def _of_kind(job: Job, kind: str) -> Job:
    if kind == job.kind:
        return job
    begin = job.earliest_s or job.submit_s
    return replace(
        job,
        start_s=begin if kind == "reservation" else None,
        immediate=kind == "immediate",
        deadline_s=begin + 2 * (job.limit_s or job.work_s) if kind == "deadline" else None,
    )


def _with_total(job: Job, name: str, total: float) -> Job:
    """Cores and GPUs stay whole, so the number of tasks may change, or the tasks may differ."""
    if len(job.tasks) > 1:
        raise InputError(f"job {job.id} has several task groups, so give the amount for a task")
    [tasks] = job.tasks
    each, whole = total / tasks.count, not total % 1 and not total % tasks.count
    if name == "cores" and tasks.count > 1 and (tasks.cores == 1 or not whole) and not total % tasks.cores:
        if not tasks.gpus:
            return replace(job, tasks=(replace(tasks, count=int(total / tasks.cores)),))
        if not whole:
            raise InputError(f"each task of job {job.id} has a GPU, so give the number of tasks too")
    if name == "memory_mb" or whole or total % 1 or getattr(tasks, name) % 1:
        return _with_tasks(job, name, [each])
    return spread(job, tasks.count, **{name: total})


def spread(job: Job, count: int, **totals: float) -> Job:
    """Its totals over so many tasks, as in a CSV file: the first tasks get the odd cores and GPUs."""
    if len({repr(replace(t, count=1, max_count=None, cores=1, memory_mb=0, gpus=0)) for t in job.tasks}) > 1:
        raise InputError(f"the task groups of job {job.id} are unlike, so give the amounts for a task")
    amounts = {name: totals.get(name, getattr(job, name)) for name in TOTALS.values()}
    groups = evenly(count, amounts["cores"], amounts["memory_mb"], amounts["gpus"])
    fields = ("count", "max_count", *amounts)
    return replace(
        job, tasks=tuple(replace(job.tasks[0], **{name: getattr(g, name) for name in fields}) for g in groups)
    )


def renamed_parents(job: Job, names: Mapping[str, str | None]) -> Job:
    """The job waiting for its parents under their new ids, and no longer for those whose id is None."""

    def term(old: Parent | After) -> Parent | After | None:
        if isinstance(old, After):
            return terms(old)
        name = names.get(old.job, old.job)
        return Parent(name, old.state) if name else None

    def terms(after: After) -> After | None:
        kept = tuple(filter(None, map(term, after.terms)))
        return After(kept, after.mode) if kept else None

    if job.after is None or not any(parent.job in names for parent in job.after.parents()):
        return job
    return replace(job, after=terms(job.after))


def with_parents(job: Job, ids: tuple[str, ...]) -> Job:
    """Parents that stay keep their terms, and a new one must be done."""
    present = _VIEWS["parents"](job)
    after = renamed_parents(job, dict.fromkeys(set(present) - set(ids))).after
    if new := tuple(Parent(name) for name in dict.fromkeys(ids) if name not in present):
        after = replace(after, terms=after.terms + new) if after else After(new)
    return replace(job, after=after)


def shifted(job: Job, by_s: float) -> Job:
    """With all its dates moved together."""
    dates = ("submit_s", *WINDOW, "recorded_start_s", "cancel_s")
    moved = {name: round(date + by_s, 6) for name in dates if (date := getattr(job, name)) is not None}
    if any(date < 0 for name, date in moved.items() if name != "recorded_start_s"):
        raise InputError(f"that would move job {job.id} to before time zero")
    return replace(job, **moved)


def with_part(job: Job, path: str, parent: str = "") -> Job:
    """One more task group, phase, parent (at an After's `terms`) or group of parents (at `group`)."""
    if path == "tasks":
        return replace(job, tasks=(*job.tasks, Tasks()))
    if path == "phases":
        phases = (*job.phases, job.phases[-1]) if job.phases else (Phase(job.work_s / 2),) * 2
        return replace(job, run_s=None, phases=phases)
    if not parent:
        raise InputError("type the id of the job to wait for")
    where, _, what = path.rpartition(".")
    if not re.fullmatch(r"after(\.terms\.\d+)*", where):
        raise InputError(f"nothing can be added at {path}")

    def added(after: After | Parent | None) -> After:
        if isinstance(after, Parent):
            raise InputError(f"job {job.id} no longer has that part")
        other: Any = "all" if after and after.mode == "any" else "any"
        term = After((Parent(parent),), other) if what == "group" else Parent(parent)
        if after and term in after.terms:
            return after
        return replace(after, terms=(*after.terms, term)) if after else After((term,))

    return _changed(job, where, added)


def without_part(job: Job, path: str) -> Job:
    """Less the task group, phase or term at the path. The last phase leaves its length as the run time."""
    if not (found := re.fullmatch(r"(tasks|phases|after(?:\.terms\.\d+)*\.terms)\.(\d+)", path)):
        raise InputError(f"nothing can be removed at {path}")
    where, index = found[1], int(found[2])
    if where == "phases" and len(job.phases) == 1:
        return replace(job, run_s=job.work_s, phases=())
    try:
        return _changed(job, where, lambda parts: parts[:index] + parts[index + 1 :])
    except InputError as error:
        if error.field != "after":
            raise
    # That was the only term, so its group goes too.
    group = where.removesuffix(".terms")
    return replace(job, after=None) if group == "after" else without_part(job, group)
