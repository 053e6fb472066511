"""A job's Slurm options in the editor. The policy `slurm` trusts them over its fields, so both must agree."""

import re

from msgspec.structs import replace

from scheduler.model.errors import InputError
from scheduler.model.units import quoted
from scheduler.model.workload import Job

_OF_SIZE = {"ntasks", "nodes", "cpus-per-task", "ntasks-per-node", "cpus", "any-nodes"}
_OF_SIZE |= {"mem", "mem-per-cpu", "partitions"}
_OF_QUEUE = {"partition", "partitions"}


def read_options(text: str) -> str:
    """Refuses `-n 6` and `--ntasks 6`, which the policy would pass over."""
    for word in text.split():
        if not re.fullmatch(r"(?:--)?[a-z][a-z0-9-]+(?:=.*)?", word):
            raise InputError(f"{quoted(word)} is no long option of sbatch; write them like ntasks=6 nice=10")
    return " ".join(word.removeprefix("--") for word in text.split())


def without_stale(old: Job, new: Job) -> Job:
    """The edited job, less the options that would undo the edit. Options typed in the same edit all stay."""
    if not new.options or new.options != old.options:
        return new
    stale = (_OF_SIZE if _size(new) != _size(old) else set()) | (
        _OF_QUEUE if new.queue != old.queue else set()
    )
    words = new.options.split()
    kept = [word for word in words if word.lstrip("-").partition("=")[0] not in stale]
    return new if kept == words else replace(new, options=" ".join(kept))


def _size(job: Job) -> object:
    """With its placement, which the policy also works out from those options."""
    return [(tasks.count, tasks.cores, tasks.memory_mb) for tasks in job.tasks], job.spread
