"""The parameters that bear on scheduling and are not simulated, so that a result can list them."""

import re
from collections.abc import Iterator

from scheduler.model.slurm import notation
from scheduler.model.slurm.config import Slurm, Values
from scheduler.model.slurm.parameters import Scope, find

NOT_SIMULATED = "Not simulated:"  # How the note that lists them begins.
_MEMORY = {"MaxMemPerCPU": "0", "MaxMemPerNode": "0", "DefMemPerGPU": "0", "DefCpuPerGPU": "0"}
_OF_ASSOCIATIONS = dict.fromkeys(
    ("GrpTRESMins", "GrpWall", "GrpSubmitJobs", "MaxSubmitJobs", "MaxTRESRunMins", "MinPrioThreshold"), ""
)
# Each with a pattern of the values with which it does nothing.
BEARING: dict[Scope, dict[str, str]] = {
    "cluster": {
        **_MEMORY,
        "TopologyPlugin": "topology/(none|default|flat)",
        "JobSubmitPlugins": "",
        "CliFilterPlugins": "",
        "PrioritySiteFactorPlugin": "site_factor/none",
        "PreemptParameters": "send_user_signal",
        "Licenses": "",
        "MCSPlugin": "mcs/none",
        "NodeFeaturesPlugins": "",
        "BurstBufferType": "",
        "FederationParameters": "",
        "ResvOverRun": "0",
        "CompleteWait": "0",
        "SuspendTime": "",
        "Prolog": "",
        "Epilog": "",
        "PrologSlurmctld": "",
        "EpilogSlurmctld": "",
        "PowerPlugin": "power/none",
    },
    "partition": {
        **_MEMORY,
        "State": "up",
        "AllowGroups": "all",
        "Exclusive": "no",
        "ExclusiveUser": "no",
        "ExclusiveTopo": "no",
        "MaxCPUsPerNode": "",
        "MaxCPUsPerSocket": "",
        "OverTimeLimit": "0",
        "ReqResv": "no",
        "RootOnly": "no",
        "Alternate": "",
        "Topology": "",
        "SelectTypeParameters": "",
        "SuspendTime": "global",
    },
    "qos": {
        **_OF_ASSOCIATIONS,
        **dict.fromkeys(("MaxSubmitJobsPerUser", "MaxSubmitJobsPerAccount", "UsageThreshold"), ""),
        **dict.fromkeys(("MaxTRESRunMinsPerUser", "MaxTRESRunMinsPerAccount"), ""),
        "LimitFactor": r"1(\.0*)?",
    },
    "account": _OF_ASSOCIATIONS,
}
_NAMES = {(scope, name.lower()): name for scope, names in BEARING.items() for name in names}
# The headings of sacctmgr's tables.
_SHORT = {"grpsubmit": "grpsubmitjobs", "maxsubmit": "maxsubmitjobs", "usagethres": "usagethreshold"}
_SHORT |= {"maxsubmitpu": "maxsubmitjobsperuser", "maxsubmitpa": "maxsubmitjobsperaccount"}
_SHORT |= {"maxtresrunminspu": "maxtresrunminsperuser", "maxtresrunminspa": "maxtresrunminsperaccount"}
_SHORT |= {"minpriothres": "minpriothreshold", "minpriothresh": "minpriothreshold"}
_UNNAMED = ("Prolog", "Epilog", "PrologSlurmctld", "EpilogSlurmctld", "AllowGroups")
# Of SchedulerParameters: those that change no schedule, or that describe what is simulated.
_HARMLESS = re.compile(
    r"bf_continue|max_(script_size|submit_line_size|array_tasks|depend_depth)|(en|dis)able_(user_top|hetjob_steps)|"
    r"no_env_cache|requeue_setup_env_fail|nohold_on_prolog_fail|no_backup_scheduling|s(alloc|batch)_wait_nodes|"
    r"allow_zero_lic|bb_array_stage_cnt|disable_job_shrink|ignore_(numa|prefer_validation)|kill_invalid_depend|"
    r"step_retry_(count|time)|whole_(hetjob|pack)|enable_job_state_cache"
)
_FLAGS = {
    "PriorityFlags": "accrue_always|calculate_running|depth_oblivious|(no_)?fair_tree|incr_only|"
    "max_tres(_gres)?|no_normal_(all|assoc|part|qos|tres)|small_relative_to_time",
    "SelectTypeParameters": "cr_(core|cpu)(_memory)?|cr_memory|cr_lln|cr_core_default_dist_block|none",
    "PreemptMode": "off|requeue|cancel|suspend|gang|cluster",
    "OverSubscribe": "no|exclusive|force:1",
    "Flags": "overpartqos|noreserve|partition(timelimit|maxnodes|minnodes)|denyonlimit|nodecay|none",
}
_RESERVATIONS = (
    "maint|spec_nodes|all_nodes|ignore_jobs|overlap|part_nodes|static|flex|magnetic|no_hold_jobs_after_end|"
    "hourly|daily|weekday|weekend|weekly"
)


def kept(scope: Scope, name: str, text: str) -> tuple[str, str] | None:
    """The name and value under which a configuration keeps what a file gives, if it bears on scheduling."""
    text = re.sub(r"^(\d+) (?:sec|min)$", r"\1", text.strip())
    if parameter := find(scope, name):
        return None if text.lower() in ("", "(null)", "n/a") else (parameter.name, text)
    known = _NAMES.get((scope, _SHORT.get(name.lower(), name.lower())))
    endless = known in ("OverTimeLimit", "ResvOverRun") and text.lower() in ("unlimited", "infinite")
    if notation.is_unset(text) and not endless:
        return None
    if not known:  # A limit of an older or a newer Slurm, such as GrpNodes.
        return (name, text) if scope in ("qos", "account") and re.match("grp|max|min", name, re.I) else None
    if re.fullmatch(BEARING[scope][known], text, re.I):
        return None
    # These name paths and groups of people, which a result has no need of.
    return known, "…" if known in _UNNAMED else text


def unsimulated(config: Slurm) -> list[str]:
    """As `Name=value`, each with a few of the partitions, QOS or associations that have it."""
    owners: dict[str, list[str]] = {}
    places: list[tuple[Scope, str, Values]] = [("cluster", "", config.settings)]
    places += [("partition", f"partition:{name}", values) for name, values in config.partitions.items()]
    places += [("qos", f"qos:{name}", values) for name, values in config.qos.items()]
    for each in config.associations:
        places.append(
            ("account", f"user:{each.user}" if each.user else f"account:{each.account}", each.settings)
        )
    for scope, owner, values in places:
        for item in _items(scope, values):
            owners.setdefault(item, []).extend([owner] * bool(owner))
    for reservation in config.reservations:
        for flag in reservation.flags:
            if not re.fullmatch(_RESERVATIONS, flag):
                owners.setdefault(
                    f"reservations {flag}" if " " in flag else f"the reservation flag {flag.upper()}", []
                )
    if "gang" in config.get("PreemptMode") and "suspend" not in config.get("PreemptMode"):
        owners["gang scheduling"] = []
    return [item + _some(list(dict.fromkeys(names))) for item, names in owners.items()]


def _items(scope: Scope, values: Values) -> Iterator[str]:
    for name, text in values.items():
        parameter = find(scope, name)
        if parameter is None:
            if not _HARMLESS.fullmatch(name):
                yield name if scope != "cluster" or text in ("yes", "…") else f"{name}={text}"
        elif name in _FLAGS:
            odd = [word for word in notation.names(text) if not re.fullmatch(_FLAGS[name], word, re.I)]
            yield from (f"{name}={word}" for word in odd)
        elif parameter.read in (notation.tres, notation.weights):
            odd = [
                each
                for each in notation.weights(re.sub(r"=[^,]*", "=1", text), name)
                if not notation.is_counted(each)
            ]
            yield from (f"{name} of {resource}" for resource in odd)


def _some(names: list[str]) -> str:
    return f" ({', '.join(names[:3])}{f' and {len(names) - 3:,} more' * (len(names) > 3)})" * bool(names)
