"""Where Slurm counts memory as something that jobs use up."""

import re

from msgspec.structs import replace

from scheduler.formats.nodes.listing import some
from scheduler.formats.nodes.statement import Keys
from scheduler.formats.report import Report
from scheduler.model.site import Node

_SELECT = {"selecttype", "selecttypeparameters"}


def uncounted_removed(
    nodes: list[Node], settings: Keys, partitions: list[Keys], report: Report
) -> list[Node]:
    """A node on which no partition counts memory has an unlimited amount."""
    linear = "linear" in settings.get("selecttype", "").lower()
    if linear:
        report.note("select/linear gives each job whole nodes, which only the policy slurm follows")
    if settings.keys() & {"slurmctldhost", "controlmachine"} and not settings.keys() & _SELECT:
        report.note("With no SelectType, jobs share nodes and memory counts, as in Slurm 23.11 and later")
    usual = _consumed(settings) or ({"node"} if linear else {"core", "memory"})
    # Slurm heeds a partition's own choice only where the cluster hands out cores or sockets.
    own = {keys["partitionname"]: _consumed(keys) for keys in partitions if usual & {"core", "socket"}}
    result, free, mixed = [], [], []
    for node in nodes:
        counted = {"memory" in (own.get(name) or usual) for name in node.partitions or ("",)}
        if counted == {False}:
            free.append(node.name)
            node = replace(node, memory_mb=None)
        elif False in counted:
            mixed.append(node.name)
        result.append(node)
    if free:
        where = "" if len(free) == len(nodes) else f" on {some(free)}"
        report.note(f"SelectTypeParameters does not count memory{where}, so it limits no job here either")
    if mixed:
        report.note(f"Only some partitions of {some(mixed)} count memory; here it limits the jobs of all")
    return result


def _consumed(keys: Keys) -> set[str]:
    """`CR_Core_Memory,CR_LLN` gives core and memory."""
    options = re.split(r"[,\s]+", keys.get("selecttypeparameters", "").lower())
    chosen = (option for option in options if re.fullmatch(r"cr(_(cpu|core|socket|board|memory))+", option))
    return {word for option in chosen for word in option.split("_")[1:]}
