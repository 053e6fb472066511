"""Descriptions of nodes."""

import re

from scheduler.formats.sniffs.head import Head

# How the keys of slurm.conf and gres.conf begin. An included file may hold any few of them.
_SLURM_KEYS = (
    "NodeName|NodeSet|DownNodes|PartitionName|FrontendName|ClusterName|ControlMachine|Slurm(?:ctld|d|User)|"
    "SelectType|Scheduler(?:Type|Param)|Priority(?:Type|Weight|Decay|Flags|Max|Calc|Favor|Usage)|FairShareD|"
    "Preempt(?:Type|Mode|Param|Exempt)|AccountingStor|AcctGather|Job(?:Acct|Comp|Submit|Container|Requeue)|"
    "GresTypes|AutoDetect|Topology(?:Plugin|Param)|Task(?:Plugin|Prolog|Epilog)|Prolog|Epilog|HealthCheck|"
    "(?:Suspend|Resume)(?:Program|Rate|Timeout|Exc)|(?:Def|Max)MemPer|Max(?:JobCount|ArraySize|NodeCount)|"
    "Auth(?:Type|Alt|Info)|ProctrackType|MpiDefault|ReturnToService|StateSaveLocation|EnforcePartLimits|"
    "MailProg|PrivateData|(?:Communication|Launch)Parameters"
)
_LIMITS = r"(?:grp|max|min)(?:tres|jobs|submit|wall|cpu|node|mem|prio)[a-z]*|priority"
_PERIOD = "cluster|timestart|timeend|nodenames?|tres"
# sacctmgr's tables: patterns that each match a heading, and one that all of them match.
_TABLES = {
    "reservation": (
        ("name", "timestart", "timeend", "nodenames?|nodes|tres|cluster|flags"),
        f"{_PERIOD}|name|nodes|flags|id|assoc[a-z]*|unusedwall|comment",
    ),
    "event": (
        ("nodename", "timestart", "timeend"),
        f"{_PERIOD}|state(?:raw)?|event(?:raw)?|reason|user|duration|(?:cluster)?nodes",
    ),
    "association": (
        ("account", "user", "(?:fair)?share"),
        f"{_LIMITS}|cluster|account|user|partition|(?:fair)?share|(?:def)?qos(?:_?raw)?|"
        "par(?:ent)?(?:name|id)|id|lft|rgt|lineage|comment|flags|descr|org",
    ),
    "qosname": (
        ("name", f"{_LIMITS}|preempt[a-z]*|usagefactor"),
        f"{_LIMITS}|name|gracetime|preempt[a-z]*|flags|usage(?:factor|thres[a-z]*)|limitfactor|id|descr[a-z]*",
    ),
}
_OF_JOBS = r"JOB_?ID|SUBMIT|START|ARRIV|ELAPSED|RUN|DURATION|WAIT|\b(?:ID|TIME)\b|="
_DEBB_ROOTS = (
    "node nodegroup chassis rack room computebox1 computebox2 debbcomponents processor memory "
    "powersupply coolingdevice flowpump inlet outlet heatsink sensor costs"
)


def pbsnodes(head: Head) -> bool:
    as_json = head.has_key("pbs_version") and head.has_key("nodes")
    as_text = head.has_line(r"(?:np|resources_available\.ncpus)[ \t]+=[ \t]+\d")
    return head.root == "data" or as_text or as_json


def slurm_nodes(head: Head) -> bool:
    """slurm.conf or a part of it, gres.conf, or scontrol's text; but not slurmdbd.conf, with its password."""
    own = rf"(?:{_SLURM_KEYS})\w*+[ \t]*+=|Name=\w++[ \t]++(?:Type|File|Count)=|Include\s++[^\s.]*+\.\S++ *$"
    return head.has_line(r"(?:Node|Reservation)Name *= *\S|No reservations in the system") or (
        head.has_line(own) and not head.starts("#!") and not head.has_line(r"(?:DbdHost|StoragePass) *=")
    )


def sacctmgr_dump(head: Head) -> bool:
    """An entry with options, or one below a parent: `Cluster - Alpha` alone may be a table's title."""
    name = r""" *+[-–] *+(?:['"‘“][^:\n]++|[\w.-]++ *+)"""
    return head.has_line(rf"(?:Cluster|Account|User|QOS){name}:(?:\w++=|(?<=['’”\"]:) *+\w++ *+=)") or (
        head.has_line(rf"Parent{name}$") and head.has_line(rf"(?:Account|User){name}")
    )


def slurm_heading(text: str) -> str:
    return re.sub(r'[\s"]', "", text.lower())


def slurm_table(line: str) -> str:
    """If this is the header of a table of sacctmgr's or sshare's: the kind of statement that its rows are."""
    if len(line) >= 3000 or "=" in line:
        return ""
    cells = re.split(r"[|;,\t]", line)
    cells = cells if cells[1:] else re.sub(r"(?i)\b(def|par) ", r"\1", line).split()
    headings = set(map(slurm_heading, cells)) - {""}
    if headings >= {"account", "rawusage"} and "jobid" not in headings:
        return "usage"
    for kind, (needed, known) in _TABLES.items():
        if all(any(re.fullmatch(pattern, each) for each in headings) for pattern in needed):
            # A later Slurm may add a few. A table of jobs has more of its own.
            others = [each for each in headings if not re.fullmatch(known, each)]
            if len(others) <= len(headings) // 8:
                return kind
    return ""


def slurm_tables(head: Head) -> bool:
    return any(map(slurm_table, head.lines[:10]))


def sinfo_header(line: str) -> bool:
    """Headings in capitals that tell of nodes, and none of jobs."""
    headings = set(re.findall(r"[\w:]+", line))
    if sum(map(str.isupper, headings)) <= len(headings) / 2 or re.search(_OF_JOBS, line.upper()):
        return False
    named = headings & {"NODELIST", "HOSTNAMES"} or ("PARTITION" in headings and not re.search("[,;]", line))
    return bool(named and headings & {"CPUS", "S:C:T", "SOCKETS", "MEMORY", "GRES", "STATE", "AVAIL"})


def sinfo(head: Head) -> bool:
    return any(map(sinfo_header, head.lines))


def scontrol_json(head: Head) -> bool:
    listed = head.has_key("sinfo") or (head.has_key("nodes") and head.has_key("real_memory"))
    return listed and head.starts(r"\{") and not head.has_key("rackcast")


def debb_component(head: Head) -> bool:
    return head.root in _DEBB_ROOTS.split()
