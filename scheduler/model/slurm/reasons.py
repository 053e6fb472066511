"""Slurm's words for why a job waits, with ours. Stored results hold Slurm's, so never rename one."""

_NOUNS = {"jobs": "jobs", "cpu": "CPUs", "mem": "memory", "node": "nodes", "gres/gpu": "GPUs"}
_NOUNS |= {"billing": "billing"}
_TRES = tuple(_NOUNS)[1:]
# By whether a QOS sets it, and the parameter: whose limit it is, and a word for jobs or for each TRES.
_LIMITS = {
    (True, "GrpJobs"): ("Its QOS was at its limit of {}", "QOSGrpJobsLimit"),
    (True, "GrpTRES"): (
        "Its QOS was at its limit of {}",
        "QOSGrpCpuLimit QOSGrpMemLimit QOSGrpNodeLimit QOSGrpGRES QOSGrpBilling",
    ),
    (True, "GrpTRESRunMins"): (
        "Its QOS was at its limit of {} times minutes",
        "QOSGrpCPURunMinutesLimit QOSGrpMemoryRunMinutes QOSGrpNodeRunMinutes QOSGrpGRESRunMinutes "
        "QOSGrpBillingRunMinutes",
    ),
    (True, "MaxJobsPerUser"): ("Its user was at the QOS's limit of {}", "QOSMaxJobsPerUserLimit"),
    (True, "MaxTRESPerUser"): (
        "Its user was at the QOS's limit of {}",
        "QOSMaxCpuPerUserLimit QOSMaxMemoryPerUser QOSMaxNodePerUserLimit QOSMaxGRESPerUser "
        "QOSMaxBillingPerUser",
    ),
    (True, "MaxJobsPerAccount"): ("Its account was at the QOS's limit of {}", "MaxJobsPerAccount"),
    (True, "MaxTRESPerAccount"): (
        "Its account was at the QOS's limit of {}",
        "MaxCpuPerAccount MaxMemoryPerAccount MaxNodePerAccount MaxGRESPerAccount MaxBillingPerAccount",
    ),
    (False, "MaxJobs"): ("Its user was at their limit of {}", "AssocMaxJobsLimit"),
    (False, "GrpJobs"): ("Its account or user was at its limit of {}", "AssocGrpJobsLimit"),
    (False, "GrpTRES"): (
        "Its account or user was at its limit of {}",
        "AssocGrpCpuLimit AssocGrpMemLimit AssocGrpNodeLimit AssocGrpGRES AssocGrpBilling",
    ),
    (False, "GrpTRESRunMins"): (
        "Its account or user was at its limit of {} times minutes",
        "AssocGrpCPURunMinutesLimit AssocGrpMemRunMinutes AssocGrpNodeRunMinutes AssocGrpGRESRunMinutes "
        "AssocGrpBillingRunMinutes",
    ),
}
# Each word for a limit: whether a QOS sets it, its parameter, and its resource.
LIMITS = {
    word: (of_qos, parameter, resource)
    for (of_qos, parameter), (_, words) in _LIMITS.items()
    for word, resource in zip(words.split(), _TRES if "TRES" in parameter else ("jobs",), strict=True)
}
REASONS = {
    "None": "Waiting for the scheduler's next pass",
    "Resources": "First in line, with no room",
    "Priority": "Behind jobs of higher priority",
    "ReqNodeNotAvail": "Too many of its nodes were reserved or down",
    "Reservation": "Its reservation had not begun",
    "Dependency": "Waiting for a parent",
    "BeginTime": "Before its time window",
    "JobArrayTaskLimit": "Its array had as many jobs as it allows",
    **{word: _LIMITS[of_qos, name][0].format(_NOUNS[of]) for word, (of_qos, name, of) in LIMITS.items()},
}
_WORDS = {limit: word for word, limit in LIMITS.items()}


def reason_for(of_qos: bool, parameter: str, resource: str) -> str:
    """Empty for a limit that makes no job wait."""
    return _WORDS.get((of_qos, parameter, resource.partition(":")[0]), "")
