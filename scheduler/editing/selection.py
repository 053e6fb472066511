"""Changes to some of a workload's jobs, which keep its dependencies whole."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import count

from msgspec.structs import replace

from scheduler.editing.jobs import renamed_parents, shifted
from scheduler.editing.slurm_options import without_stale
from scheduler.model.errors import InputError
from scheduler.model.units import counted
from scheduler.model.workload import Job, Workload


def chosen(workload: Workload, ids: Collection[str]) -> list[Job]:
    wanted = set(ids)
    found = [job for job in workload.jobs if job.id in wanted]
    if len(found) < len(wanted):
        raise InputError(f"job {min(wanted - {job.id for job in found})} no longer exists")
    return found


def changed(workload: Workload, jobs: Sequence[Job], change: Callable[[Job], Job]) -> Workload:
    return swapped(workload, {job.id: change(job) for job in jobs})


def swapped(workload: Workload, new: dict[str, Job], added: Sequence[Job] = ()) -> Workload:
    """With jobs replaced, by their old ids. Those who wait for a renamed job follow it."""
    # Every edit of a job's fields passes here, so none leaves options behind that would undo it.
    jobs = [without_stale(job, new[job.id]) if job.id in new else job for job in workload.jobs]
    if renamed := {old: job.id for old, job in new.items() if job.id != old}:
        jobs = [renamed_parents(job, renamed) if job.after else job for job in jobs]
    return replace(workload, jobs=(*jobs, *added))


def without(workload: Workload, jobs: Sequence[Job]) -> tuple[Workload, str]:
    """Also a sentence on the dependencies that went with them, if any did."""
    gone: dict[str, str | None] = dict.fromkeys(job.id for job in jobs)
    staying = [job for job in workload.jobs if job.id not in gone]
    freed = [renamed_parents(job, gone) if job.after else job for job in staying]
    orphans = sum(one is not other for one, other in zip(staying, freed, strict=True))
    note = f"{counted(orphans)} waited for what was deleted, and no longer will." if orphans else ""
    return replace(workload, jobs=tuple(freed)), note


def new_ids(workload: Workload) -> Iterator[str]:
    """Numbers above any that is in use."""
    numbers = (int(job.id) for job in workload.jobs if job.id.isdecimal() and len(job.id) < 19)
    return map(str, count(max(numbers, default=0) + 1))


def copies(workload: Workload, jobs: Sequence[Job], delays_s: Sequence[float]) -> list[Job]:
    """The jobs once more for each delay. A copy waits for the copy of its parent, where there is one."""
    ids, made = new_ids(workload), []
    for delay_s in delays_s:
        names = {job.id: next(ids) for job in jobs}
        for job in jobs:
            copy = replace(shifted(job, delay_s), id=names[job.id], recorded_start_s=None, recorded_state="")
            made.append(renamed_parents(copy, names))
    return made
