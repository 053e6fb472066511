"""The tables of `sacctmgr show qos`, `assoc`, `event` and `reservation`, and of `sshare`."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from scheduler.formats.nodes.slurm_site import read
from scheduler.formats.nodes.statement import Keys, Statement
from scheduler.formats.report import AtLine, Report
from scheduler.formats.sniffs.sites import slurm_heading, slurm_table
from scheduler.formats.source import Document
from scheduler.formats.table import TOTALS, misfit
from scheduler.model.errors import InputError
from scheduler.model.slurm.config import ROOT

__all__ = ["read", "statements"]

# sacctmgr shortens some headings, and cuts others to the width of their column.
_WHOLE = {"grptresrunmin": "grptresrunmins", "defqos": "defaultqos", "nodenames": "nodename"}
_WHOLE |= {"parname": "parent", "parentname": "parent"}
_UNREAD = ("cluster", "reason", "qos", "descr", "description", "comment", "tresrunmins", "clusternodes")
_ALSO_UNREAD = {"event": ("user", "tres"), "usage": ("grptresmins", "grptresraw")}
_FIRST = {"usage": "account", "association": "account", "event": "nodename"}
_RULER = re.compile(r" *+-[- ]*+")
_NO_ROW = re.compile(r'[-+:\s|,;"]*|\s*(?:#|```).*')
_CLUSTER = re.compile(r"CLUSTER: (\S+)")  # sshare -M prints it above each cluster's rows.


def statements(document: Document, report: Report) -> list[Statement]:
    lines = [text.rstrip("\r\n").replace("\xa0", " ") for _, text in document.lines(report)]
    # The outputs of several commands may follow one another.
    headers = [at for at, text in enumerate(lines) if not re.search(r"\d", text) and slurm_table(text)]
    if not headers:
        raise InputError("the header is not as Slurm prints it; run the command with -P", line=1)
    clusters = [""]
    for text in lines:
        clusters.append(named[1] if (named := _CLUSTER.match(text)) else clusters[-1])
    found = []
    for first, end in pairwise([*headers, len(lines)]):
        kind = slurm_table(lines[first])
        rows = list(_rows(lines[first:end], first + 1, kind, report))
        if kind in ("usage", "association") and rows:
            with AtLine(first + 1):
                _add_parents([row for _, row in rows], kind, report)
        for line, row in rows:
            keys = {"cluster": clusters[line]} | {name: cell.strip() for name, cell in row.items()}
            if name := keys.get(_FIRST.get(kind, "name")):
                head = {kind: name, "table": str(first)}
                found.append(Statement(document, line, head | keys | head))
            elif kind != "event":  # One with no node is of the whole cluster, such as a change of its size.
                raise InputError("the row has no name", line=line)
    return found


def _add_parents(rows: list[Keys], kind: str, report: Report) -> None:
    """sshare shows the tree by indenting, and so does sacctmgr with `tree`."""
    if "user" not in rows[0]:
        raise InputError("the table does not name the users; give the output of sshare -a -m -P")
    if "parent" in rows[0]:
        return
    above: list[tuple[int, str]] = []
    for row in rows:
        depth, name = len(row["account"]) - len(row["account"].lstrip()), row["account"].strip()
        if not row["user"].strip():
            above = [each for each in above if each[0] < depth]
            row["parent"] = above[-1][1] if above else ""
            above.append((depth, name))
    if sum(row.get("parent") == "" and row["account"].strip() != ROOT for row in rows) > 1:
        if kind == "association":
            raise InputError(
                "the table does not show which account lies below which; "
                "give the file of sacctmgr dump, or the output of sacctmgr -P show assoc tree woplimits"
            )
        report.note("The accounts are not indented, so only sacctmgr dump can show which lies below which")


def _rows(lines: list[str], header_line: int, kind: str, report: Report) -> Iterator[tuple[int, Keys]]:
    """With a delimiter, or in fixed columns under a ruler."""
    below = next((text for text in lines[1:] if text.strip()), "")
    fixed = bool(_RULER.fullmatch(below)) and not re.search(r"[|;,\t]", lines[0])
    cells_of = _under(below) if fixed else _between(next((c for c in "|;\t," if c in lines[0]), " "))
    with AtLine(header_line):
        headings = list(map(slurm_heading, cells_of(lines[0])))
        if slurm_table("|".join(headings)) != kind:
            raise InputError("the headings do not fit their columns; run the command with -P")
    names = [_WHOLE.get(heading, heading) for heading in headings]
    while not names[-1]:
        names.pop()
    unread = (*_UNREAD, *_ALSO_UNREAD.get(kind, ()))
    for line, text in enumerate(lines[1:], header_line + 1):
        if _NO_ROW.fullmatch(text) or _CLUSTER.match(text):
            continue
        with AtLine(line):
            cells = cells_of(text)
            more = len(cells) - len(headings)
            if more > 0 and "reason" in names:  # It is free text, which may hold the delimiter.
                del cells[names.index("reason") : names.index("reason") + more]
            if len(cells) < len(names) or "".join(cells[len(names) :]).strip():
                raise misfit(cells, names)
            row = dict(zip(names, cells, strict=False))
            if cut := [cell for name, cell in row.items() if cell.endswith("+") and name not in unread]:
                raise InputError(f"Slurm has cut {cut[0].strip()} to fit its column; run the command with -P")
        if cells[0][:1].isupper() and TOTALS.fullmatch(cells[0].strip()):  # Slurm's names are in lower case.
            report.skip("A row of totals was skipped", line)
        else:
            yield line, row


def _under(ruler: str) -> Callable[[str], list[str]]:
    edges = [found.start() for found in re.finditer("-+", ruler)]

    def cells(text: str) -> list[str]:
        data = text.encode()  # Slurm pads by bytes.
        if any(data[edge - 1 : edge].strip() for edge in edges[1:]):
            raise InputError("the row does not keep to the columns of the header; run the command with -P")
        return [data[first:end].decode(errors="replace").rstrip() for first, end in pairwise([*edges, None])]

    return cells


def _between(delimiter: str) -> Callable[[str], list[str]]:
    def cells(text: str) -> list[str]:
        """Slurm quotes nothing, and a spreadsheet does. The spaces before an account are kept."""
        if delimiter == " ":
            return text.split()
        if delimiter == "|" and not text.startswith('"'):
            return text.split("|")
        try:
            return next(csv.reader([re.sub(rf'(?<=[{delimiter}]) +"', '"', text)], delimiter=delimiter))
        except csv.Error as error:
            raise InputError(f"the table is broken: {error}") from None

    return cells
