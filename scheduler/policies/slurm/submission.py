"""What Slurm makes of a job as it is submitted: its partitions, nodes, tasks, memory, time limit and QOS."""

from collections import Counter, defaultdict
from functools import cache
from math import ceil, inf, isclose
from typing import Any

from msgspec.structs import replace

from scheduler.model.carried import is_carried
from scheduler.model.errors import InputError
from scheduler.model.hostlists import expand
from scheduler.model.inventory import Inventory, Span
from scheduler.model.site import Site
from scheduler.model.slurm.accounts import Accounts, inherited
from scheduler.model.slurm.config import Slurm
from scheduler.model.slurm.limits import limits_of
from scheduler.model.slurm.options import Options, options_of
from scheduler.model.workload import Job, Tasks, evenly
from scheduler.policies.slurm import features

YEAR_S = 365 * 86_400  # What Slurm plans for a job with no limit.
IN_PARTITION = "a place in partition "  # As a named resource, it keeps each part of a job to its own.


class Submission:
    """A log shows what jobs got under the configuration `then`. They now ask the same of another."""

    def __init__(self, jobs: list[Job], site: Site, then: Slurm, notes: Counter[str]) -> None:
        self._inventory, self._then, self._now = Inventory(site), then, site.slurm or Slurm()
        self._accounts, self._notes = Accounts(self._now), notes
        partitions = [name for name in self._now.partitions if name in self._inventory.partitions]
        self._default = next((name for name in partitions if self._now.of_partition(name, "Default")), "")
        self._limited = any(job.limit_s for job in jobs)
        self._known: dict[tuple[object, ...], tuple[dict[str, Any], list[str]]] = {}
        self._spans, self._hosts = cache(self._spans_of), cache(self._hosts_of)
        self._qos, self._longest = cache(self._qos_of), cache(self._longest_of)
        # Of each partition: what its jobs got that their command lines did not ask for.
        self._memory: dict[str, set[float]] = defaultdict(set)
        self._cores: dict[str, set[float]] = defaultdict(set)
        for job in {(id(job.tasks), job.queue, job.options): job for job in jobs}.values():
            options = options_of(job.options)
            self._cores[job.queue].update(tasks.cores for tasks in job.tasks)
            if options.sized and not options.names_memory:
                self._memory[job.queue].add(round(job.memory_mb / job.cores, 3))

    def of(self, job: Job) -> Job:
        if is_carried(job):
            return job
        key = (id(job.tasks), job.spread, job.exclusive, job.queue, job.options, job.hosts)
        if key not in self._known:
            remarks: list[str] = []
            fields = self._request(job, options_of(job.options), remarks)
            self._known[key] = (
                {name: new for name, new in fields.items() if new != getattr(job, name)},
                remarks,
            )
        fields, remarks = self._known[key]
        for remark in remarks:
            self._notes[remark] += 1
        if not job.qos and (qos := self._qos(job.user, job.account)):
            fields = fields | {"qos": qos}
        if (
            limit_s := self._limit(job, fields.get("queue", job.queue), fields.get("qos", job.qos))
        ) != job.limit_s:
            fields = fields | {"limit_s": limit_s}
        return replace(job, **fields) if fields else job

    def _qos_of(self, user: str, account: str) -> str:
        named = inherited(self._accounts.line(user, account), "DefaultQOS")
        return str(named[0]) if named else "normal" * ("normal" in self._now.qos)

    def _partition(self, queue: str) -> str:
        return next(iter(self._inventory.partitions_of(queue)), "")

    def _longest_of(self, queue: str, user: str, account: str, qos: str) -> float:
        partition = self._partition(queue)
        limits = limits_of(self._now, self._accounts.line(user, account, partition), partition, qos)
        walls = [limit.most for limit in limits if limit.kind == "time" and limit.binds]
        return float(min([self._now.of_partition(partition, "MaxTime") or inf, *walls]))

    def _limit(self, job: Job, queue: str, qos: str) -> float | None:
        """A job whose limit is the partition's old default has the new one, unless it named that itself."""
        if job.kind != "best-effort" or (job.limit_s and self._then.partitions == self._now.partitions):
            return job.limit_s
        partition = self._partition(queue)
        old, new = (config.of_partition(partition, "DefaultTime") for config in (self._then, self._now))
        if job.limit_s and (job.limit_s != old or old == new or "time" in options_of(job.options).given):
            return job.limit_s
        longest = self._longest(queue, job.user, job.account, qos)
        if job.limit_s:
            return float(min(new or YEAR_S, longest))
        # A job that the log has run for longer had no such limit.
        ran_s = job.work_s if job.recorded_start_s is not None else 0
        found = [limit_s for limit_s in (min(new or inf, longest), longest) if ran_s <= limit_s < inf]
        self._notes["Jobs with no time limit have their partition's DefaultTime or MaxTime"] += bool(found)
        return found[0] if found else max(YEAR_S, job.work_s) if self._limited and longest == inf else None

    def _request(self, job: Job, options: Options, remarks: list[str]) -> dict[str, Any]:
        inventory, given = self._inventory, options.given
        remarks += [f"Jobs ask for --{name}, which is not simulated" for name in options.unread()]
        queue = job.queue or self._default
        named = inventory.partitions_of(given.get("partition", ""))
        if named[1:] and set(inventory.partitions_of(queue)) <= set(named):
            queue = ",".join(named)
        if "partitions" in given:
            return {"tasks": self._parts(job, given["partitions"].split(","))}
        hosts = job.hosts or self._allowed(job, queue, options, remarks)
        spans, partition = self._spans(queue), self._partition(queue)
        whole = self._was_whole(job, options, spans)
        exclusive = job.exclusive or _gives_whole_nodes(self._now, partition)
        tasks, spread = job.tasks, job.spread
        if all(_is_plain(each) for each in tasks):
            cpus = min(options.number("cpus") or job.cores, job.cores) if whole else job.cores
            tasks, spread = self._tasks(job, options, cpus, exclusive, spans)
            tasks = self._with_memory(job, options, tasks, spread, partition, exclusive, remarks)
        return {"queue": queue, "hosts": hosts, "tasks": tasks, "spread": spread, "exclusive": exclusive}

    def _parts(self, job: Job, partitions: list[str]) -> tuple[Tasks, ...]:
        if len(set(partitions)) == 1 or len(partitions) != len(job.tasks):
            return job.tasks
        return tuple(
            replace(tasks, resources=tasks.resources | {IN_PARTITION + name: 1})
            if name in self._inventory.partitions
            else tasks
            for tasks, name in zip(job.tasks, partitions, strict=True)
        )

    def _spans_of(self, queue: str) -> list[Span]:
        partitions = self._inventory.partitions_of(queue)
        return [span for span in self._inventory.spans if span.node.serves(partitions)]

    def _allowed(self, job: Job, queue: str, options: Options, remarks: list[str]) -> tuple[str, ...]:
        constraint, listed, excluded = (
            options.given.get(name, "") for name in ("constraint", "nodelist", "exclude")
        )
        if not (constraint or listed or excluded):
            return ()
        if not features.is_exact(constraint):
            remarks.append("Counts and brackets in a --constraint are not simulated")
        if constraint and not any(
            features.matches(constraint, span.node.features) for span in self._spans(queue)
        ):
            remarks.append("Jobs ask for features that no node of their partition has, and run without them")
            constraint = ""
        nodes = sum([tasks.count for tasks in job.tasks]) if job.spread == "one-per-node" else 1
        if listed and len(_expanded(listed)) < nodes:
            remarks.append("A --nodelist of fewer nodes than the job has is not simulated")
            listed = ""
        hosts = self._hosts(queue, constraint, listed, excluded)
        if not hosts:
            remarks.append("Jobs name nodes that their partition lacks, and run on others")
        return hosts if len(hosts) < sum([span.node.count for span in self._spans(queue)]) else ()

    def _hosts_of(self, queue: str, constraint: str, listed: str, excluded: str) -> tuple[str, ...]:
        names, wanted, unwanted = self._inventory.names, _expanded(listed), _expanded(excluded)
        return tuple(
            name
            for span in self._spans(queue)
            if features.matches(constraint, span.node.features)
            for name in names[span.first : span.end]
            if name not in unwanted and (not wanted or name in wanted)
        )

    def _was_whole(self, job: Job, options: Options, spans: list[Span]) -> bool:
        """Whether it got more CPUs than it asked for only because it got whole nodes."""
        if job.exclusive or _gives_whole_nodes(self._then, self._partition(job.queue)):
            return True
        # If all jobs of a partition did, that was its rule, though the configuration has changed since.
        return options.sized and self._cores[job.queue] <= {span.node.cores for span in spans}

    def _tasks(
        self, job: Job, options: Options, cpus: float, exclusive: bool, spans: list[Span]
    ) -> tuple[tuple[Tasks, ...], Any]:
        count, each = sum([tasks.count for tasks in job.tasks]), options.number("cpus-per-task") or 1
        fixed = "ntasks-per-node" in options.given
        shaped = fixed or "nodes" in options.given or "nodelist" in options.given
        loose = not shaped and (
            "any-nodes" in options.given or options.number("ntasks") * each == cpus > each
        )
        sizes = [span.node.cores for span in spans if span.node.cores >= each] or [each]
        fits = max([tasks.cores for tasks in job.tasks]) * cpus / job.cores <= max(sizes)
        if not (exclusive or job.gpus or fixed) and self._may_be_uneven(job, options, spans):
            return _divided(job, int(cpus // each), cpus), "any"  # The policy keeps it to its nodes.
        if loose and not cpus % each and not (job.gpus and fits):
            if not (exclusive or job.gpus):
                return _divided(job, int(cpus // each), cpus), "any"
            # As few nodes as will do, unless the log has it on nodes of a size that is still there.
            if job.gpus or job.tasks[0].cores not in sizes or not self._was_whole(job, options, spans):
                count = ceil(cpus / each / (max(sizes) // each))
        elif exclusive and job.spread == "any" and count > 1:
            count = ceil(count / max(1, max(sizes) // job.tasks[0].cores))
        elif cpus == job.cores:
            return job.tasks, job.spread
        return _divided(job, count, max(cpus, count)), "one-per-node" if count > 1 else "any"

    def _may_be_uneven(self, job: Job, options: Options, spans: list[Span]) -> bool:
        """-N with -n fixes no node's share of the tasks. Memory for each node cannot be divided so."""
        nodes, tasks = options.number("nodes"), options.number("ntasks")
        if not 1 < nodes == sum([each.count for each in job.tasks]) < tasks:
            return False
        most_mb = max([span.node.memory_mb or inf for span in spans], default=inf)
        by_cpu = _default_memory(self._now, self._partition(job.queue))[0] or "mem-per-cpu" in options.given
        fits = 0 < job.memory_mb / tasks * ceil(tasks / nodes) <= most_mb if job.memory_mb else bool(by_cpu)
        whole = tasks * (options.number("cpus-per-task") or 1) == job.cores
        return whole and (most_mb == inf or (fits and "mem" not in options.given))

    def _with_memory(
        self,
        job: Job,
        options: Options,
        groups: tuple[Tasks, ...],
        spread: str,
        partition: str,
        exclusive: bool,
        remarks: list[str],
    ) -> tuple[Tasks, ...]:
        """A job that had the default memory, or held none, has the default of now."""
        spans = self._spans(partition)
        sizes = [span.node.memory_mb for span in spans if span.node.memory_mb]
        if not (sizes and self._now.counts_memory):
            return groups
        old, new = _default_memory(self._then, partition), _default_memory(self._now, partition)
        nodes = sum([tasks.count for tasks in job.tasks]) if job.spread == "one-per-node" else 1
        if options.names_memory:
            if job.memory_mb:
                return groups
            new = options.megabytes("mem-per-cpu"), options.megabytes("mem")
        elif job.memory_mb:
            was = isclose(job.memory_mb, old[0] * job.cores + old[1] * nodes, rel_tol=0.005)
            if not (was or (options.sized and len(self._memory[job.queue]) == 1)):
                return groups
            if was and old == new and (exclusive or sum([t.count * t.cores for t in groups]) == job.cores):
                return groups
        if not any(new):
            if not options.sized or job.memory_mb >= min(sizes) * nodes:
                return groups
            new = 0, min(sizes)
        # What is for each node is divided among the tasks that may share one.
        shared = sum([tasks.count for tasks in groups]) if spread == "any" else 1
        found = tuple(replace(tasks, memory_mb=new[0] * tasks.cores + new[1] / shared) for tasks in groups)
        if not options.names_memory and not isclose(
            sum([t.count * t.memory_mb for t in found]), job.memory_mb
        ):
            remarks.append("Jobs that seem to have asked for no memory have the configuration's default")
        return found


def _gives_whole_nodes(config: Slurm, partition: str) -> bool:
    linear = config.get("SelectType") == "select/linear"
    return linear or "exclusive" in config.of_partition(partition, "OverSubscribe")


def _default_memory(config: Slurm, partition: str) -> tuple[float, float]:
    """For a CPU, and for a node. One of them is 0."""
    names = ("DefMemPerCPU", "DefMemPerNode")
    own = [config.of_partition(partition, name) or 0 for name in names]
    per_cpu, per_node = own if any(own) else [config.get(name) or 0 for name in names]
    return per_cpu, 0 if per_cpu else per_node


def _is_plain(tasks: Tasks) -> bool:
    return not (tasks.resources or tasks.units or tasks.gpu_memory_mb or tasks.cores % 1 or tasks.gpus % 1)


def _divided(job: Job, count: int, cpus: float) -> tuple[Tasks, ...]:
    models = next((tasks.gpu_models for tasks in job.tasks if tasks.gpus), ())
    return evenly(count, cpus, job.memory_mb, job.gpus, models)


@cache
def _expanded(hosts: str) -> frozenset[str]:
    """Nothing for a file of hosts, or for what Slurm would have refused."""
    try:
        return frozenset(() if "/" in hosts else expand(hosts))
    except InputError:
        return frozenset()
