"""Descriptions of nodes."""

import re

from scheduler.formats.sniffs.head import Head, words
from scheduler.model.slurm.parameters import find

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
    return head.has_line(r"""(?:Cluster|Parent|QOS) *+[-–] *+(?:['"‘“]|[\w.-]++ *+(?::\w++=|$))""")


def slurm_table(line: str) -> str:
    """If this is the header of a table of sacctmgr's or sshare's: the kind of statement that its rows are."""
    headings = words(line) if len(line) < 3000 else set()
    if headings & {"jobid", "submit", "start", "sacctmgr", "sshare"}:
        return ""
    if headings >= {"account", "rawusage"}:
        return "usage"
    if headings >= {"timestart", "timeend"}:
        return "reservation" if "name" in headings else "event" * ("nodename" in headings)
    own = {
        heading for heading in headings if find("qos", heading) or heading.startswith(("max", "grp", "usage"))
    }
    # A table of jobs may have a name and a priority too, but it has more.
    return "qosname" * bool("name" in headings and own and len(own) >= 0.8 * (len(headings) - 1))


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
