"""What the lists of nodes share: from each entry and its state to a site's nodes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from scheduler.formats.report import Report
from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_NODES, within
from scheduler.model.site import Node

_OUT_OF_SERVICE = re.compile(
    r"(?<!power_)(?<!powered_)(?<!powering_)down|offline|drain|drng|fail|inval|not?_respond|state-unknown|"
    r"stale|\*"
)
_NAMED = 5


def nodes_of(listed: Iterable[tuple[Node, str]], report: Report) -> list[Node]:
    """A list shows a moment and a run covers weeks, so nodes that are out of service count as working."""
    nodes: dict[str, Node] = {}
    states: dict[str, str] = {}
    for node, state in listed:
        if node.name in nodes:
            report.note("Of a node that is listed more than once, the last entry was used")
        nodes[node.name], states[node.name] = node, state
        within("the number of nodes", len(nodes), 0, MAX_NODES)
    if not nodes:
        raise InputError("the file lists no nodes")
    if down := [name for name, state in states.items() if _OUT_OF_SERVICE.search(state.lower())]:
        report.note(
            f"Nodes that are down, offline or drained ({some(down)}) are simulated as working. "
            "To do without them, remove them from the site, give the run outages or, for the policy slurm, "
            "add the output of sacctmgr show event"
        )
    return _with_memory(list(nodes.values()), report)


def _with_memory(nodes: list[Node], report: Report) -> list[Node]:
    """A node that is down reports no memory, and must not become the one where any job fits."""
    usual: dict[int, Counter[float]] = defaultdict(Counter)
    for node in nodes:
        if node.memory_mb is not None:
            usual[node.cores][node.memory_mb] += 1
    silent = [node for node in nodes if node.memory_mb is None]
    if alike := [node.name for node in silent if node.cores in usual]:
        report.note(f"Nodes that give no memory ({some(alike)}) have that of most nodes with as many cores")
    if unlike := [node.name for node in silent if node.cores not in usual]:
        report.note(f"Nodes that give no memory ({some(unlike)}) have an unlimited amount")
    return [
        replace(node, memory_mb=usual[node.cores].most_common(1)[0][0])
        if node.memory_mb is None and node.cores in usual
        else node
        for node in nodes
    ]


def some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
