"""A job's request in sbatch's words, as `Job.options` holds it: `ntasks=6 nice=10 constraint=ib`."""

import re
from functools import lru_cache
from typing import NamedTuple

from scheduler.model.units import parse_megabytes
from scheduler.model.workload import Job

_SIZES = {"ntasks", "nodes", "cpus-per-task", "ntasks-per-node"}
# What the reader has put into the job's other fields, or what changes nothing in the schedule.
_ELSEWHERE = {"exclusive", "gres", "gpus", "qos", "time", "hold", "begin", "distribution", "hint"}
_ELSEWHERE |= {"gpus-per-node", "gpus-per-task", "tres-per-task", "cpus-per-gpu", "threads-per-core"}
_ELSEWHERE |= {"mem", "mem-per-cpu", "mem-per-gpu", "mem-bind", "requeue", "no-requeue", "mincpus"}
_READ = {*_SIZES, "cpus", "partition", "partitions", "constraint", "nodelist", "exclude", "nice"}
_READ |= {"reservation", "dependency", "array", "preempted", "any-nodes"}


class Options(NamedTuple):
    given: dict[str, str]
    nice: int
    throttle: int  # How many jobs of its array may run at once, or 0.
    reservations: tuple[str, ...]

    def number(self, name: str) -> int:
        """0 if it is not given as one number."""
        return int(text) if re.fullmatch(r"\d{1,9}", text := self.given.get(name, "")) else 0

    def megabytes(self, name: str) -> float:
        """0 if it is not given as an amount of memory."""
        text = self.given.get(name, "")
        return parse_megabytes(text) if re.fullmatch(r"\d{1,9}[kmgt]?b?", text, re.I) else 0

    @property
    def sized(self) -> bool:
        """Whether its size was on the command line, so that the rest of its request probably was too."""
        return not _SIZES.isdisjoint(self.given)

    @property
    def names_memory(self) -> bool:
        return not self.given.keys().isdisjoint(("mem", "mem-per-cpu", "mem-per-gpu"))

    def unread(self) -> list[str]:
        """Those that are not simulated."""
        found = [name for name in self.given if name not in _READ and name not in _ELSEWHERE]
        return found + ["exclusive=user"] * bool(self.given.get("exclusive"))


@lru_cache(maxsize=65_536)
def options_of(text: str) -> Options:
    given = dict(word.lstrip("-").partition("=")[::2] for word in text.split())
    nice = given.get("nice", "0") or "100"
    throttle = re.search(r"%(\d{1,9})$", given.get("array", ""))
    return Options(
        given,
        int(nice) if re.fullmatch(r"[-+]?\d{1,10}", nice) else 0,
        int(throttle[1]) if throttle else 0,
        tuple(filter(None, given.get("reservation", "").split(","))),
    )


def node_count(job: Job) -> int:
    """The number of nodes over which tasks that may lie anyhow must be spread, or 0 for any number."""
    nodes = options_of(job.options).number("nodes") if job.options and job.spread == "any" else 0
    return nodes if len(job.tasks) == 1 and 1 < nodes < job.tasks[0].count else 0


def array_of(job_id: str) -> str:
    """The id of the array that a job like `12_3` is in, or nothing."""
    found = re.match(r"([\d:]+)_\[?\d", job_id) if "_" in job_id else None
    return found[1] if found else ""
