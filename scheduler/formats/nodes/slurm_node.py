"""The hardware that Slurm's keys give a node."""

from scheduler.formats.nodes.slurm_lists import gpus_in, resources_in
from scheduler.formats.nodes.statement import Keys
from scheduler.formats.report import Report
from scheduler.model.errors import InputError
from scheduler.model.hostlists import expand
from scheduler.model.limits import within
from scheduler.model.site import Node, Processor
from scheduler.model.units import parse_whole

_HEAVIEST = 2**32 - 1


def node_of(keys: Keys, line: int | None, report: Report) -> Node:
    """Without its name."""
    if keys.keys() & {"arch", "cpualloc"} and not keys.keys() & {"cputot", "cpus"}:
        raise InputError(f"the node {keys['nodename']} has no CPUTot; is the file cut short?")
    for resource, *_ in resources_in(keys.get("gres", "")):
        if resource.lower() != "gpu":
            report.note(f"The generic resource {resource} was left out", line)
    memory_mb = _whole(keys, "realmemory", 1)  # 1 is Slurm's own default, and means that it is not counted.
    features = keys.get("feature", keys.get("features", keys.get("availablefeatures", "")))
    return Node(
        processors=(Processor(cores=_whole(keys, "cpuefctv", 0) or _usable_cpus(keys, line, report)),),
        memory_mb=None if memory_mb == 1 else memory_mb - _whole(keys, "memspeclimit", 0),
        gpus=gpus_in(keys.get("gres", "")),
        partitions=tuple(filter(None, keys.get("partitions", "").split(","))),
        features=tuple(features.replace(",", " ").split()),
        weight=_weight(keys, line, report),
    )


def _weight(keys: Keys, line: int | None, report: Report) -> int:
    if keys.get("weight", "").lower() in ("infinite", "unlimited"):
        return _HEAVIEST
    try:
        within("weight", weight := _whole(keys, "weight", 1), 0, _HEAVIEST)
    except InputError as error:
        report.note(f"{error.cause}, so the node has the weight 1", line)
        return 1
    return weight


def _whole(keys: Keys, name: str, default: int) -> int:
    if name not in keys:
        return default
    number = keys[name].lower().removesuffix("k")
    return parse_whole(number, name) * (1024 if len(number) < len(keys[name]) else 1)


def _usable_cpus(keys: Keys, line: int | None, report: Report) -> int:
    """As `_parse_nodename` in Slurm's read_config.c works them out, less those of the system."""
    boards, cores, threads = (
        _whole(keys, key, 1) or 1 for key in ("boards", "corespersocket", "threadspercore")
    )
    cpus = _whole(keys, next((name for name in ("cputot", "cpus") if name in keys), "procs"), 0)
    inferred = boards if cpus % (cores * threads) else cpus // (cores * threads)
    sockets = boards * _whole(keys, "socketsperboard", 0) or _whole(keys, "sockets", 0) or inferred or boards
    every = sockets * cores * threads
    if "cputot" not in keys and cpus not in (sockets, sockets * cores, every):
        if cpus:
            report.note(
                f"CPUs={cpus} fits no count of sockets, cores or threads, so Slurm uses {every}", line
            )
        cpus = every
    if listed := keys.get("cpuspeclist"):
        return cpus - len(expand(f"[{listed}]"))
    # Cores that are set aside take their threads along, where those count as CPUs.
    return cpus - _whole(keys, "corespeccount", 0) * (1 if cpus < every else threads)
