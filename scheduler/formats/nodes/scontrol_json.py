"""`scontrol show nodes --json` and `sinfo --json`, which until Slurm 23.02 listed nodes in the same way."""

import re
from collections.abc import Sequence

import msgspec

from scheduler.formats.json_format import decoded, line_at
from scheduler.formats.nodes.sinfo import by_node
from scheduler.formats.nodes.slurm_node import node_of
from scheduler.formats.nodes.slurm_site import read
from scheduler.formats.nodes.statement import Keys, Statement
from scheduler.formats.report import Report
from scheduler.formats.source import Document
from scheduler.model.errors import InputError

__all__ = ["read", "statements"]

_Words = str | list[str] | None  # Versions differ in which they write.


class _Optional(msgspec.Struct):
    number: int = 0


_Number = int | _Optional | None


class _Node(msgspec.Struct):
    name: str
    cpus: _Number
    real_memory: _Number = None
    effective_cpus: _Number = None
    specialized_memory: _Number = None
    tres: str | None = None
    gres: str | None = None
    partitions: _Words = None
    state: _Words = None
    state_flags: _Words = None
    features: _Words = None
    weight: _Number = 1


class _Range(msgspec.Struct):
    minimum: _Number
    maximum: _Number


class _Part(msgspec.Struct):
    """The little that is wanted of each small object in a row."""

    state: _Words = None
    nodes: _Words = None
    total: int | str | None = None


class _Partition(msgspec.Struct):
    name: str = ""


class _Row(msgspec.Struct):
    """Nodes of one partition that sinfo takes for alike."""

    nodes: _Part
    cpus: _Range
    memory: _Range
    node: _Part = msgspec.field(default_factory=_Part)
    gres: _Part = msgspec.field(default_factory=_Part)
    partition: _Partition = msgspec.field(default_factory=_Partition)


class _File(msgspec.Struct):
    nodes: list[_Node] = []
    sinfo: list[_Row] = []


def statements(document: Document, report: Report) -> list[Statement]:
    data = document.text.encode()
    file = decoded(data, _File, strict=False)
    found = []
    entries: Sequence[_Row | _Node] = file.sinfo or file.nodes
    for index, entry in enumerate(entries):
        try:
            keys = _of_node(entry) if isinstance(entry, _Node) else _of_row(entry)
            if keys["nodename"] or isinstance(entry, _Node):
                node_of(keys, None, Report())  # Finding a line is slow, so it is done only for an error.
                found.append(Statement(document, None, keys))
        except InputError as error:
            raise error.at(line=line_at(data, ["sinfo" if file.sinfo else "nodes", index])) from None
    if not found:
        raise InputError("the file lists no nodes", line=1)
    return by_node(found, report) if file.sinfo else found


def _of_node(node: _Node) -> Keys:
    counted = re.search(
        r"\bcpu=(\d+)(?:,|$)", node.tres or ""
    )  # Older versions show the usable CPUs only here.
    return {
        "nodename": node.name,
        "cputot": str(_number(node.cpus)),
        "cpuefctv": str(_number(node.effective_cpus) or (counted[1] if counted else 0)),
        "realmemory": str(_number(node.real_memory) or 1),
        "memspeclimit": str(_number(node.specialized_memory)),
        "gres": node.gres or "",
        "partitions": _joined(node.partitions),
        "features": _joined(node.features),
        "weight": str(_number(node.weight)),
        "state": f"{_joined(node.state)},{_joined(node.state_flags)}",
    }


def _of_row(row: _Row) -> Keys:
    for what, span in (("CPUs", row.cpus), ("MB of memory", row.memory)):
        if row.nodes.nodes and (low := _number(span.minimum)) != (high := _number(span.maximum)):
            raise InputError(
                f"a row stands for unlike nodes, with {low:,} to {high:,} {what}; "
                "give the output of scontrol show nodes --json"
            )
    return {
        "nodename": _joined(row.nodes.nodes),
        "cputot": str(_number(row.cpus.maximum)),
        "realmemory": str(_number(row.memory.maximum) or 1),
        "gres": str(row.gres.total or ""),
        "partitions": row.partition.name,
        "state": _joined(row.node.state),
    }


def _number(value: _Number) -> int:
    return value.number if isinstance(value, _Optional) else value or 0


def _joined(words: _Words) -> str:
    return ",".join(words) if isinstance(words, list) else words or ""
