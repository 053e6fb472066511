"""`sinfo`, with any columns that give each node's name and CPUs."""

import math
import re

from scheduler.formats.limits import MAX_LISTED_HOSTS
from scheduler.formats.nodes.sinfo_rows import Rows, read_rows
from scheduler.formats.nodes.slurm_lists import resources_in
from scheduler.formats.nodes.slurm_site import read
from scheduler.formats.nodes.statement import Keys, Statement
from scheduler.formats.report import AtLine, Report
from scheduler.formats.source import Document
from scheduler.formats.table import TOTALS
from scheduler.model.errors import InputError
from scheduler.model.hostlists import expand
from scheduler.model.limits import MAX_NODES, within
from scheduler.model.units import parse_whole, quoted

__all__ = ["by_node", "read", "statements"]

_COMMAND = 'sinfo -a -N -o "%N|%R|%c|%m|%G|%T"'
_ADVICE = f"give the output of {_COMMAND}"
_TOPOLOGY = ("SOCKETS", "CORES", "THREADS")


def statements(document: Document, report: Report) -> list[Statement]:
    table = read_rows(document, report)
    headings = set(table.headings)
    names = "NODELIST" if "NODELIST" in headings else "HOSTNAMES"
    if names not in headings:
        raise InputError(f"this sinfo output does not name the nodes; {_ADVICE}", line=table.line)
    if not (headings & {"CPUS", "CPUS(A/I/O/T)", "S:C:T"} or headings.issuperset(_TOPOLOGY)):
        raise InputError(f"this sinfo output lacks the CPUs of each node; {_ADVICE}", line=table.line)
    if "GRES" not in headings:
        report.note(f"There is no GRES column, so the site has no GPUs. If it should, {_ADVICE}")
    found = []
    for line, cells in table.rows:
        row = dict(zip(table.headings, cells, strict=False))
        if TOTALS.fullmatch(row.get(names, "")):
            report.skip("A row of totals was skipped", line)
        elif row.get(names, "") not in ("", "n/a"):
            with AtLine(line):
                _check_widths(table, cells, names, line, report)
                found.append(Statement(document, line, _keys(row, names)))
        elif row.get("CPUS", "").strip("0") or row.get("NODES", "").strip("0"):
            raise InputError("the row names no node; is it cut short?", line=line)
    if not found:
        raise InputError("the file lists no nodes", line=table.line)
    return by_node(found, report)


def _check_widths(table: Rows, cells: list[str], names: str, line: int, report: Report) -> None:
    """sinfo cuts what is wider than its column, and leaves no sign of it."""
    for column, width in table.widths.items():
        heading, cell = table.headings[column], cells[column]
        if len(cell) < width or cell == "(null)":
            continue
        if heading == names:
            raise InputError(f"{quoted(cell)} fills its column, so sinfo may have cut it; {_ADVICE}")
        # With -l, newer versions make room for the longest partition.
        if heading in ("MEMORY", "GRES") or (
            heading == "PARTITION" and ("S:C:T" not in table.headings or width == 9)
        ):
            report.note(
                f"{heading} fills its {width} places, and sinfo cuts off any more. To be sure, {_ADVICE}",
                line,
            )


def _keys(row: dict[str, str], names: str) -> Keys:
    hosts = expand(row[names])
    if "NODES" in row and parse_whole(row["NODES"], "NODES") != len(hosts):
        raise InputError(f"the row counts {row['NODES']} nodes but names {len(hosts):,}; {_ADVICE}")
    gres = re.sub(r"\([^()]*+$", "", row.get("GRES", "").replace("(null)", ""))
    if any(parts[0] in ("g", "gp", "gpu") and not parts[-1].isdecimal() for parts in resources_in(gres)):
        raise InputError(f"{quoted(gres)} lacks the number of GPUs, so sinfo has cut it; {_ADVICE}")
    keys = {"nodename": row[names], "cputot": str(_cpus(row, len(hosts))), "gres": gres}
    if "MEMORY" in row:
        keys["realmemory"] = str(_each(row["MEMORY"], "MEMORY"))
    if row.get("WEIGHT", "").isdecimal():
        keys["weight"] = row["WEIGHT"]
    keys["features"] = row.get("AVAIL_FEATURES", "").replace("(null)", "")
    return keys | {"partitions": row.get("PARTITION", "").rstrip("*"), "state": row.get("STATE", "")}


def _cpus(row: dict[str, str], hosts: int) -> int:
    if "CPUS" in row:
        return _each(row["CPUS"], "CPUS")
    if "CPUS(A/I/O/T)" in row and hosts == 1:
        return _each(row["CPUS(A/I/O/T)"].rpartition("/")[2], "CPUS")
    factors = row["S:C:T"].split(":") if "S:C:T" in row else [row[name] for name in _TOPOLOGY if name in row]
    if len(factors) != len(_TOPOLOGY):
        raise InputError(f"the row does not give the CPUs of each of its nodes; {_ADVICE}")
    return math.prod(_each(factor, "S:C:T") for factor in factors)


def _each(cell: str, what: str) -> int:
    if re.fullmatch(r"\d+(?:\+|-\d+)", cell):
        raise InputError(f"{what} is {cell}, so the row stands for unlike nodes; {_ADVICE}")
    return parse_whole(cell, what)


def by_node(rows: list[Statement], report: Report) -> list[Statement]:
    """sinfo lists a node once for each of its partitions."""
    nodes: dict[str, Statement] = {}
    listed = 0
    for row in rows:
        with AtLine(row.line):
            listed += len(hosts := expand(row.keys["nodename"]))
            within("the number of listed hosts", listed, 0, MAX_LISTED_HOSTS)
            for host in hosts:
                keys = row.keys | {"nodename": host}
                if earlier := nodes.get(host):
                    if any(
                        earlier.keys.get(key) != keys.get(key) for key in ("cputot", "realmemory", "gres")
                    ):
                        report.note("Of a node whose rows differ, the last one was used", row.line)
                    served = [*earlier.keys["partitions"].split(","), keys["partitions"]]
                    keys["partitions"] = ",".join(dict.fromkeys(served))
                nodes[host] = row._replace(keys=keys)
            within("the number of nodes", len(nodes), 0, MAX_NODES)
    return list(nodes.values())
