"""Slurm's parameters that are simulated, with their defaults. The form, `--set` and the docs follow."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from scheduler.model.slurm.notation import (
    Reader,
    count,
    flag,
    interval,
    megabytes,
    names,
    number,
    one_of,
    positive,
    shares,
    time,
    tres,
    weights,
    whole,
    words,
)

Scope = Literal["cluster", "partition", "qos", "account", "user"]


class Parameter(NamedTuple):
    name: str
    read: Reader
    default: str
    about: str
    aliases: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()


def _choice(name: str, about: str, *choices: str, also: tuple[str, ...] = ()) -> Parameter:
    return Parameter(name, one_of(*choices, *also), choices[0], about, choices=choices)


def _flag(name: str, about: str, default: str = "no") -> Parameter:
    return Parameter(name, flag, default, about, choices=("yes", "no"))


PRIORITY = (
    _choice("PriorityType", "basic is the order of submission.", "priority/multifactor", "priority/basic"),
    Parameter("PriorityWeightAge", whole, "0", "For a job that has been eligible for PriorityMaxAge."),
    Parameter("PriorityWeightFairshare", whole, "0", "For the user who is furthest below their share."),
    Parameter("PriorityWeightJobSize", whole, "0", "For a job that asks for the whole cluster."),
    Parameter("PriorityWeightPartition", whole, "0", "For the largest PriorityJobFactor."),
    Parameter("PriorityWeightQOS", whole, "0", "For the QOS of the highest priority."),
    Parameter("PriorityWeightAssoc", whole, "0", "For the association of the highest priority."),
    Parameter("PriorityWeightTRES", weights, "", "For all of a partition's: CPU=1000,GRES/gpu=3000"),
    Parameter("PriorityMaxAge", time, "7-0", "A job gains no more by waiting longer."),
    Parameter("PriorityDecayHalfLife", time, "7-0", "Of past usage. With 0 it never decays."),
    Parameter("PriorityCalcPeriod", time, "5", "Priorities are stale in between."),
    _choice(
        "PriorityUsageResetPeriod",
        "When all usage is forgotten.",
        *("NONE", "DAILY", "WEEKLY", "MONTHLY", "QUARTERLY", "YEARLY"),
        also=("NOW",),
    ),
    _flag("PriorityFavorSmall", "Small jobs get the size factor, in place of large ones."),
    Parameter("PriorityFlags", words, "", "Such as NO_FAIR_TREE, MAX_TRES or SMALL_RELATIVE_TO_TIME."),
    Parameter("FairShareDampeningFactor", positive, "1", "Without Fair Tree, usage counts this much less."),
)
# These stand in SchedulerParameters.
SCHEDULER = (
    Parameter("bf_interval", interval, "30", "Seconds between backfill passes. -1 turns them off."),
    Parameter("bf_window", positive, "1440", "Minutes. A job that would start later gets no slot."),
    Parameter("bf_resolution", positive, "60", "Seconds to which slots are rounded."),
    Parameter("bf_window_linear", whole, "0", "Seconds by which each batch of ends grows. 0 doubles it."),
    Parameter("bf_max_job_test", positive, "500", "Jobs tested in a backfill pass."),
    Parameter("bf_node_space_size", whole, "0", "Stretches of time in a pass's plan. 0 is bf_max_job_test."),
    Parameter("bf_max_job_user", whole, "0", "Jobs tested for each user. 0 is no limit."),
    Parameter("bf_max_job_part", whole, "0", "Jobs tested for each partition."),
    Parameter("bf_max_job_user_part", whole, "0", "Jobs tested for each user in each partition."),
    Parameter("bf_max_job_assoc", whole, "0", "Jobs tested for each association."),
    Parameter("bf_max_job_start", whole, "0", "Jobs started in a backfill pass."),
    Parameter("bf_max_job_array_resv", whole, "20", "Slots for the jobs of one array."),
    Parameter("bf_job_part_count_reserve", whole, "0", "Slots for each partition."),
    Parameter("bf_min_age_reserve", whole, "0", "Seconds. A younger job holds back no other."),
    Parameter("bf_min_prio_reserve", whole, "0", "A job of lower priority holds back no other."),
    _flag("bf_one_resv_per_job", "A job that names several partitions gets only one slot."),
    Parameter("sched_interval", interval, "60", "Seconds between main passes over the whole queue."),
    Parameter("default_queue_depth", whole, "100", "Jobs looked at after a submission or an end."),
    Parameter("partition_job_depth", whole, "0", "Jobs of each partition that a main pass looks at."),
    Parameter("sched_max_job_start", whole, "0", "Jobs started in a main pass."),
    Parameter("batch_sched_delay", whole, "3", "Seconds between the passes that submissions cause."),
    _flag("assoc_limit_stop", "A job at a limit holds back the others of its partition."),
    Parameter("requeue_delay", whole, "120", "Seconds before a requeued job may start again."),
)
GENERAL = (
    _choice("SchedulerType", "builtin does not backfill.", "sched/backfill", "sched/builtin"),
    _choice(
        "SelectType",
        "linear gives each job whole nodes.",
        *("select/cons_tres", "select/linear"),
        also=("select/cons_res", "select/cray_aries", "select/cray", "select/serial"),
    ),
    Parameter("SelectTypeParameters", words, "CR_Core_Memory", "Add CR_LLN to take the emptiest nodes."),
    Parameter("DefMemPerCPU", megabytes, "", "For a job that asks for no memory."),
    Parameter("DefMemPerNode", megabytes, "", "For a job that asks for no memory."),
    Parameter("AccountingStorageEnforce", words, "", "Limits hold only with limits, safe or all."),
    _choice(
        "PreemptType",
        "Who may preempt whom.",
        *("preempt/none", "preempt/partition_prio", "preempt/qos"),
        also=("(null)",),
    ),
    Parameter("PreemptMode", words, "OFF", "REQUEUE, CANCEL or SUSPEND,GANG."),
    Parameter("PreemptExemptTime", time, "", "A job runs this long before it can be preempted."),
    _flag("JobRequeue", "Whether a preempted job may be requeued, unless it says otherwise.", "yes"),
    Parameter("KillWait", whole, "30", "Seconds for which a job at its limit may keep its nodes."),
    Parameter("OverTimeLimit", count, "0", "With any but 0, jobs run on past their limits."),
)
# Not Slurm's own.
TWIN = (
    # Real runs with no epilog had a mean of 0.41 s from an end to the start that it allowed.
    Parameter(
        "completing_time", number, "0.4", "Seconds after a job's end in which its nodes take no new one."
    ),
    Parameter("timer_offset", whole, "0", "Seconds that the controller had run before the first job."),
    _choice("over_limit", "What becomes of a job that is larger or longer than allowed.", "reject", "run"),
)
PARTITION = (
    Parameter("Nodes", lambda text, _: text, "", "Its nodes, like gpu[01-08]."),
    Parameter("MaxTime", time, "", "The longest time limit."),
    Parameter("DefaultTime", time, "", "For a job that gives no time limit."),
    Parameter("MaxNodes", count, "", "For one job."),
    Parameter("MinNodes", count, "", "For one job."),
    Parameter("PriorityTier", whole, "1", "Jobs of a higher tier come first, whatever their priority."),
    Parameter("PriorityJobFactor", whole, "1", "Counts through PriorityWeightPartition."),
    Parameter("QOS", names, "", "The QOS whose limits hold for all its jobs."),
    Parameter("OverSubscribe", words, "NO", "EXCLUSIVE gives each job whole nodes.", ("Shared",)),
    Parameter("DefMemPerCPU", megabytes, "", "For a job that asks for no memory."),
    Parameter("DefMemPerNode", megabytes, "", "For a job that asks for no memory."),
    Parameter("TRESBillingWeights", weights, "", "What usage costs: CPU=1,Mem=0.25G,GRES/gpu=8"),
    Parameter("PreemptMode", words, "", "For its jobs, in place of the cluster's."),
    Parameter("GraceTime", whole, "0", "Seconds that a job goes on once it is to be preempted."),
    Parameter("AllowQOS", names, "ALL", "Jobs of any other QOS are rejected."),
    Parameter("DenyQOS", names, "", "Jobs of these are rejected."),
    Parameter("AllowAccounts", names, "ALL", "Jobs that are below none of these are rejected."),
    Parameter("DenyAccounts", names, "", "Jobs that are below any of these are rejected."),
    _flag("LLN", "Jobs take the emptiest nodes."),
    _flag("Default", "Jobs that name no partition go here."),
)
_TOTALS = (
    Parameter("GrpTRES", tres, "", "Held at once by all its jobs: cpu=512,gres/gpu=8"),
    Parameter("GrpJobs", count, "", "Running at once."),
    Parameter("GrpTRESRunMins", tres, "", "Amounts times the minutes left of all its running jobs."),
    Parameter("GrpJobsAccrue", count, "", "Waiting jobs that gain age."),
)
_EACH_JOB = (
    Parameter("MaxTRESPerJob", tres, "", "For one job.", ("MaxTRES",)),
    Parameter("MaxTRESPerNode", tres, "", "For one job on one node."),
    Parameter("MaxTRESMinsPerJob", tres, "", "Amounts times the minutes of a job's limit.", ("MaxTRESMins",)),
    Parameter("MaxWallDurationPerJob", time, "", "The longest time limit.", ("MaxWall",)),
)
QOS = (
    Parameter("Priority", whole, "0", "Counts through PriorityWeightQOS."),
    Parameter("MaxTRESPerUser", tres, "", "Held at once: cpu=256,gres/gpu=4", ("MaxTRESPU",)),
    Parameter("MaxJobsPerUser", count, "", "Running at once.", ("MaxJobsPU", "MaxJobs")),
    Parameter("MaxTRESPerAccount", tres, "", "Held at once.", ("MaxTRESPA",)),
    Parameter("MaxJobsPerAccount", count, "", "Running at once.", ("MaxJobsPA",)),
    Parameter("MaxJobsAccruePerUser", count, "", "Waiting jobs that gain age.", ("MaxJobsAccruePU",)),
    Parameter("MaxJobsAccruePerAccount", count, "", "Waiting jobs that gain age.", ("MaxJobsAccruePA",)),
    *_TOTALS,
    *_EACH_JOB,
    Parameter("MinTRESPerJob", tres, "", "For one job.", ("MinTRES",)),
    Parameter("UsageFactor", number, "1", "Its jobs' usage counts this many times."),
    Parameter("Flags", words, "", "Such as OverPartQOS, NoReserve or PartitionTimeLimit."),
    Parameter("Preempt", names, "", "The QOS whose jobs it may preempt."),
    Parameter("PreemptMode", words, "cluster", "For its jobs, in place of the cluster's."),
    Parameter("PreemptExemptTime", time, "", "Its jobs run this long before they can be preempted."),
    Parameter("GraceTime", time, "0", "How long a job goes on once it is to be preempted."),
)
ASSOCIATION = (
    Parameter("Fairshare", shares, "1", "Its shares among its siblings, or parent.", ("Share", "Shares")),
    Parameter("Priority", count, "", "Counts through PriorityWeightAssoc."),
    Parameter("MaxJobs", count, "", "Running at once, for each user."),
    Parameter("MaxJobsAccrue", count, "", "Waiting jobs that gain age, for each user."),
    *_TOTALS,
    *_EACH_JOB,
    Parameter("DefaultQOS", names, "", "For a job that names none.", ("Def QOS",)),
)
PARAMETERS: dict[Scope, tuple[Parameter, ...]] = {
    "cluster": (*PRIORITY, *SCHEDULER, *GENERAL, *TWIN),
    "partition": PARTITION,
    "qos": QOS,
    "account": ASSOCIATION,
    "user": ASSOCIATION,
}
_BY_NAME = {
    (scope, name.lower()): parameter
    for scope, parameters in PARAMETERS.items()
    for parameter in parameters
    for name in (parameter.name, *parameter.aliases)
}


def find(scope: Scope, name: str) -> Parameter | None:
    """By any of its names, in any letter case."""
    return _BY_NAME.get((scope, name.lower()))


def value(scope: Scope, settings: Mapping[str, str], name: str) -> Any:
    """What these settings give a parameter, or its default. The caller must not change it."""
    return _read(scope, name, settings.get(name))


@lru_cache(maxsize=4096)
def _read(scope: Scope, name: str, text: str | None) -> Any:
    parameter = _BY_NAME[scope, name.lower()]
    return parameter.read(text or parameter.default, name)
