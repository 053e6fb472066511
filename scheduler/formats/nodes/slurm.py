"""`scontrol show node` and slurm.conf, which describe nodes with nearly the same keys."""

import math
import re
from collections import defaultdict

from msgspec.structs import replace

from scheduler.formats.batch import Batch
from scheduler.formats.limits import MAX_LISTED_HOSTS
from scheduler.formats.nodes.listing import site_of
from scheduler.formats.nodes.slurm_lists import expand, gpus_in, resources_in
from scheduler.formats.report import AtLine, Report
from scheduler.formats.source import Document
from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_NODES, within
from scheduler.model.site import Node, Processor, Site
from scheduler.model.units import parse_whole

Keys = dict[str, str]  # In lower case.
_PAIR = re.compile(r"(?<!\S)(\w+)(?: += *|=)(\"[^\"]*\"|\S*)")
_OPENERS = ("nodename", "partitionname", "nodeset")


def read(document: Document, batch: Batch) -> Site:
    report = batch.report
    nodes: dict[str, tuple[Node, Keys]] = {}
    defaults: dict[str, Keys] = defaultdict(dict)
    groupings, name, listed = [], "", 0
    for line, keys in _statements(document, batch):
        opener = next(iter(keys))
        with AtLine(line):
            if keys[opener].upper() == "DEFAULT":
                defaults[opener] |= keys
            elif opener == "nodename":
                found = _nodes(defaults[opener] | keys, line, report)
                nodes |= found
                listed += len(found)
                within("the number of listed hosts", listed, 0, MAX_LISTED_HOSTS)
                within("the number of nodes", len(nodes), 0, MAX_NODES)
            elif opener in _OPENERS:
                groupings.append((line, defaults[opener] | keys))
            elif opener == "clustername":
                name = keys[opener]
    served = _partitions(groupings, {host: keys for host, (_, keys) in nodes.items()}, report)
    described = (
        (
            replace(node, partitions=tuple(dict.fromkeys([*node.partitions, *served[host]]))),
            keys.get("state", ""),
        )
        for host, (node, keys) in nodes.items()
    )
    return site_of(described, report, name)


def _statements(document: Document, batch: Batch) -> list[tuple[int, Keys]]:
    """A statement is a line of slurm.conf with its continuations, or a paragraph of scontrol's."""
    paragraphs = bool(re.search(r"^[^#\n]*?\bCPUTot=", document.text, re.I | re.M))
    found: list[tuple[int, Keys]] = []
    continued = False
    for line, row in document.lines(batch.report):
        row = (row if paragraphs else row.partition("#")[0]).strip()
        if re.match(r"include\s", row, re.I):
            batch.report.note(f"{row} was not followed; if it holds nodes or partitions, paste it in", line)
        if pairs := [(key.lower(), value.strip('"')) for key, value in _PAIR.findall(row.rstrip("\\"))]:
            if not found or pairs[0][0] in _OPENERS or not (continued or paragraphs):
                found.append((line, {}))
            for key, value in pairs:
                found[-1][1].setdefault(key, "" if value == "(null)" else value)
        continued = row.endswith("\\")
    return found


def _nodes(keys: Keys, line: int, report: Report) -> dict[str, tuple[Node, Keys]]:
    def given(*names: str, default: int) -> int:
        return next((parse_whole(keys[name], name) for name in names if name in keys), default)

    if not keys["nodename"]:
        raise InputError("NodeName is empty")
    if "future" in keys.get("state", "").lower():
        report.skip("Nodes in the state FUTURE were left out", line)
        return {}
    sockets = given("boards", default=1) * given("socketsperboard", "sockets", default=1)
    threads = math.prod(given(name, default=1) for name in ("corespersocket", "threadspercore"))
    if "arch" in keys and not keys.keys() & {"cputot", "cpus"}:
        raise InputError(f"the node {keys['nodename']} has no CPUTot; is the file cut short?")
    for resource, *_ in resources_in(keys.get("gres", "")):
        if resource.lower() != "gpu":
            report.note(f"The generic resource {resource} was left out", line)
    memory_mb = given("realmemory", default=1)  # 1 is Slurm's own default, and means that it is not counted.
    cpus = given("cputot", "cpus", "procs", default=sockets * threads)
    # Cores that are set aside for the system take their threads along, where those count as CPUs.
    aside = given("corespeccount", default=0) * (
        1 if cpus < sockets * threads else given("threadspercore", default=1)
    )
    if listed := keys.get("cpuspeclist"):
        aside = len(expand(f"[{listed}]"))
    node = Node(
        processors=(Processor(cores=given("cpuefctv", default=cpus - aside)),),
        memory_mb=None if memory_mb == 1 else memory_mb - given("memspeclimit", default=0),
        gpus=gpus_in(keys.get("gres", "")),
        partitions=tuple(filter(None, keys.get("partitions", "").split(","))),
    )
    return {host: (replace(node, name=host), keys) for host in expand(keys["nodename"])}


def _partitions(
    groupings: list[tuple[int, Keys]], hosts: dict[str, Keys], report: Report
) -> dict[str, list[str]]:
    """The partitions of each host."""
    sets = {"ALL": list(hosts)}
    served, listed = defaultdict(list), 0
    for line, keys in sorted(groupings, key=lambda grouping: "nodeset" not in grouping[1]):
        with AtLine(line):
            parts = [sets.get(name, [name]) for name in expand(keys.get("nodes", ""))]
            listed += sum(map(len, parts)) + len(hosts) * ("nodeset" in keys)
            within("the number of listed hosts", listed, 0, MAX_LISTED_HOSTS)
        members = [host for part in parts for host in part]
        if "nodeset" in keys:
            sets[keys["nodeset"]] = members + [
                host
                for host, own in hosts.items()
                if keys.get("feature") in own.get("features", own.get("feature", "")).split(",")
            ]
            continue
        if not hosts.keys() >= set(members):
            report.note(
                f"The partition {keys['partitionname']} names nodes that the site does not have", line
            )
        for host in members:
            served[host].append(keys["partitionname"])
    if groupings:
        report.note("Of a partition only its nodes are used, not its limits or priority")
    return served
