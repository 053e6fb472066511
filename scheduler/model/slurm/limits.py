"""Which of Slurm's limits hold for a job, and how much of each resource it counts for."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from scheduler.model.slurm.config import Association, Slurm
from scheduler.model.slurm.notation import Tres, clock, is_counted
from scheduler.model.slurm.options import node_count
from scheduler.model.slurm.reasons import reason_for
from scheduler.model.workload import Job

Kind = Literal["held", "minutes", "accruing", "job", "node", "job-minutes", "least", "time"]
EACH_JOB = ("job", "node", "job-minutes", "least", "time")
# Each parameter's kind, and whose jobs count together.
_SHARED: dict[str, tuple[Kind, str]] = {
    "GrpJobs": ("held", ""),
    "GrpTRES": ("held", ""),
    "GrpTRESRunMins": ("minutes", ""),
    "GrpJobsAccrue": ("accruing", ""),
    "MaxTRESPerJob": ("job", ""),
    "MaxTRESPerNode": ("node", ""),
    "MaxTRESMinsPerJob": ("job-minutes", ""),
    "MaxWallDurationPerJob": ("time", ""),
}
_OF_QOS: dict[str, tuple[Kind, str]] = {
    **_SHARED,
    "MaxJobsPerAccount": ("held", "account"),
    "MaxJobsPerUser": ("held", "user"),
    "MaxTRESPerAccount": ("held", "account"),
    "MaxTRESPerUser": ("held", "user"),
    "MaxJobsAccruePerAccount": ("accruing", "account"),
    "MaxJobsAccruePerUser": ("accruing", "user"),
    "MinTRESPerJob": ("least", ""),
}
_OF_ASSOCIATIONS: dict[str, tuple[Kind, str]] = {
    **_SHARED,
    "MaxJobs": ("held", "user"),
    "MaxJobsAccrue": ("accruing", "user"),
}
NAMES = {*_OF_QOS, *_OF_ASSOCIATIONS}


class Limit(NamedTuple):
    owner: str  # Like `qos:normal`.
    parameter: str
    kind: Kind
    resource: str  # A TRES, or `jobs`.
    most: float
    whose: tuple[str, ...]  # Jobs count toward one total if this and all above are equal.
    binds: bool  # If not, another limit wins, and the job only counts toward this one.

    @property
    def reason(self) -> str:
        return reason_for(self.owner.startswith("qos:"), self.parameter, self.resource)


def limits_of(config: Slurm, line: list[Association], partition: str, qos: str) -> list[Limit]:
    """Of each kind, the first that is set wins: partition's QOS, job's QOS, user, accounts upward."""
    if not config.enforces_limits:
        return []
    user, account = line[0].user, line[0].account
    order = [*config.of_partition(partition, "QOS")[:1], qos]
    if "overpartqos" in config.of_qos(qos, "Flags"):
        order.reverse()
    found: list[Limit] = []
    taken: set[tuple[str, str]] = set()
    for name in dict.fromkeys(order):
        for parameter, (kind, each) in _OF_QOS.items():
            whose: tuple[str, ...] = {"user": (user,), "account": (account,)}.get(each, ())
            for resource, most in _amounts(config.of_qos(name, parameter)):
                binds = (parameter, resource) not in taken
                found.append(Limit(f"qos:{name}", parameter, kind, resource, most, whose, binds))
                taken.add((parameter, resource))
    taken |= {(parameter.removesuffix("PerUser").removesuffix("PerAccount"), of) for parameter, of in taken}
    for association in line:
        owner = f"user:{association.user}" if association.user else f"account:{association.account}"
        for parameter in [name for name in _OF_ASSOCIATIONS if name in association.settings]:
            kind, each = _OF_ASSOCIATIONS[parameter]
            counted = line[0] if each else association
            whose = (counted.account, counted.user, counted.partition)
            for resource, most in _amounts(association.get(parameter)):
                binds = (parameter, resource) not in taken
                found.append(Limit(owner, parameter, kind, resource, most, whose, binds))
                if not parameter.startswith("Grp"):  # The totals of all the accounts above hold.
                    taken.add((parameter, resource))
    return found


def _amounts(value: Any) -> list[tuple[str, float]]:
    if isinstance(value, dict):
        return [(name, most) for name, most in value.items() if is_counted(name)]
    return [] if value is None else [("jobs", value)]


def least_nodes(job: Job) -> int:
    apart = job.spread == "one-per-node" or job.exclusive
    return sum([tasks.count for tasks in job.tasks]) if apart else node_count(job) or 1


def tres_of(config: Slurm, job: Job, partition: str) -> Tres:
    """A GPU counts toward its type only if the job names that."""
    held = {"cpu": job.cores, "mem": job.memory_mb, "node": least_nodes(job), "gres/gpu": job.gpus}
    for tasks in job.tasks:
        if len(tasks.gpu_models) == 1:
            name = f"gres/gpu:{tasks.gpu_models[0].lower()}"
            held[name] = held.get(name, 0) + tasks.count * tasks.gpus
    weights, flags = config.of_partition(partition, "TRESBillingWeights"), config.get("PriorityFlags")
    terms = {name: weight * held.get(name, 0) for name, weight in (weights or {"cpu": 1}).items()}
    apart = [terms.pop(name) for name in list(terms) if "max_tres_gres" in flags and "gpu" in name]
    rest = max(terms.values(), default=0) if flags & {"max_tres", "max_tres_gres"} else sum(terms.values())
    return held | {"billing": rest + sum(apart), "jobs": 1}


def refusals(
    config: Slurm, job: Job, line: list[Association], partition: str, limits: list[Limit], held: Tres
) -> Iterator[str]:
    """Why Slurm would never start a job in a partition, even alone."""
    limit_s, nodes, lifted = job.limit_s or 0, held["node"], config.of_qos(job.qos, "Flags")
    longest = None if "partitiontimelimit" in lifted else config.of_partition(partition, "MaxTime")
    if longest and limit_s > longest:
        yield f"its time limit is above MaxTime={clock(longest)} of partition:{partition}"
    most, least = (config.of_partition(partition, name) for name in ("MaxNodes", "MinNodes"))
    if most is not None and nodes > most and "partitionmaxnodes" not in lifted:
        yield f"it needs more than MaxNodes={most} of partition:{partition}"
    if least and nodes < least and job.spread != "any" and "partitionminnodes" not in lifted:
        yield f"it needs fewer than MinNodes={least} of partition:{partition}"
    accounts = {each.account.lower() for each in line} if job.account else set()
    for what, own in (("QOS", {job.qos.lower()} - {""}), ("Accounts", accounts)):
        allowed, denied = (
            {name.lower() for name in config.of_partition(partition, f"{verb}{what}")}
            for verb in ("Allow", "Deny")
        )
        listed = allowed - {"all"}  # With such a list, Slurm ignores the other.
        if own and (not own & listed if listed else own & denied):
            yield f"{'Allow' if listed else 'Deny'}{what} keeps it out of partition:{partition}"
    for limit in limits:
        amount = held.get(limit.resource, 0)
        if limit.kind == "time":
            amount = limit_s
        elif limit.kind in ("minutes", "job-minutes"):
            amount *= limit_s / 60
        elif limit.kind == "node":
            amount /= nodes if job.spread != "any" else sum([tasks.count for tasks in job.tasks])
        beyond = amount < limit.most if limit.kind == "least" else amount > limit.most + 1e-6
        if beyond and limit.binds and limit.kind != "accruing":
            most = clock(limit.most) if limit.kind == "time" else f"{limit.most:.10g}"
            named = most if limit.resource == "jobs" else f"{limit.resource}={most}"
            yield f"it is outside {limit.parameter}={named} of {limit.owner}"
