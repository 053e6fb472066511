"""Two edits of one model, made apart, as one model."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from scheduler.model.base import Record
from scheduler.model.errors import InputError
from scheduler.model.workload import After, Job, Parent


@dataclass(frozen=True)
class Reconciled:
    model: Any
    clashes: list[str]  # Where the two could not both be kept, so that `mine` stands.


def reconcile(base: Record, mine: Record, theirs: Record) -> Reconciled:
    clashes: list[str] = []
    model = _merge(base, mine, theirs, f"the {type(base).__name__.lower()}", clashes)
    return Reconciled(model, list(dict.fromkeys(clashes)))


def _merge(base: Any, mine: Any, theirs: Any, place: str, clashes: list[str]) -> Any:
    if mine == base:
        return theirs
    if theirs in (base, mine):
        return mine
    if type(base) is type(mine) is type(theirs):
        if isinstance(mine, Record):
            return _record(base, mine, theirs, place, clashes)
        if isinstance(mine, dict):
            keys = [key for key in mine | theirs if key not in base or (key in mine and key in theirs)]
            return {k: _merge(base.get(k), mine.get(k), theirs.get(k), place, clashes) for k in keys}
        if isinstance(mine, tuple) and len(base) == len(mine) == len(theirs):
            return tuple(_merge(*three, place, clashes) for three in zip(base, mine, theirs, strict=True))
    clashes.append(place)
    return mine


def _record(base: Record, mine: Record, theirs: Record, place: str, clashes: list[str]) -> Record:
    fields = {}
    for field in mine.__struct_fields__:
        old, one, other = (getattr(record, field) for record in (base, mine, theirs))
        if field == "jobs":
            fields[field] = _jobs(old, one, other, clashes)
        else:
            fields[field] = _merge(old, one, other, place, clashes)
    try:
        return replace(mine, **fields)
    except InputError:  # Each edit is sound, but not the two together.
        clashes.append(place)
        return mine


def _jobs(
    base: tuple[Job, ...], mine: tuple[Job, ...], theirs: tuple[Job, ...], clashes: list[str]
) -> tuple[Job, ...]:
    old, ones, others = ({job.id: job for job in jobs} for jobs in (base, mine, theirs))
    # A new id in the place of one that is gone is the same job, renamed.
    was = {
        job.id: earlier.id
        for job, earlier in zip(mine, base if len(base) == len(mine) else (), strict=False)
        if job.id not in old and earlier.id not in ones
    }
    now = {earlier: later for later, earlier in was.items()}
    jobs: list[Job] = []
    taken = old.keys() | ones.keys() | others.keys()
    for job in mine:
        key = was.get(job.id, job.id)
        if key not in old:
            jobs.append(job)
            if others.get(key, job) != job:  # Both added a job under one id.
                now[key] = free_id(key, taken)
                taken.add(now[key])
        elif key in others:
            other = renamed_parents(others[key], now) if was else others[key]
            jobs.append(_merge(old[key], job, other, f"job {job.id}", clashes))
        elif job != old[key]:
            jobs.append(job)
            clashes.append(f"job {job.id}")
    for job in theirs:
        if job.id not in old and ones.get(job.id) != job:
            jobs.append(renamed_parents(replace(job, id=now.get(job.id, job.id)), now))
        elif job.id in old and job.id not in ones and job.id not in now and job != old[job.id]:
            clashes.append(f"job {job.id}")
    return tuple(jobs)


def free_id(wanted: str, taken: set[str]) -> str:
    """`wanted-2`, or the first such id that is free."""
    number = 2
    while f"{wanted}-{number}" in taken:
        number += 1
    return f"{wanted}-{number}"


def renamed_parents(job: Job, names: dict[str, str] | dict[str, str | None]) -> Job:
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
