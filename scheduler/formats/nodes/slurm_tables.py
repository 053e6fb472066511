"""The tables of `sacctmgr show qos`, `show event` and `show reservation`, and of `sshare`."""

import re
from collections.abc import Iterator
from itertools import pairwise

from scheduler.formats.nodes.slurm_site import read
from scheduler.formats.nodes.statement import Keys, Statement
from scheduler.formats.report import Report
from scheduler.formats.sniffs.sites import slurm_table
from scheduler.formats.source import Document
from scheduler.formats.table import DELIMITERS, split
from scheduler.model.errors import InputError

__all__ = ["read", "statements"]

_WHOLE = {"grptresrunmin": "grptresrunmins"}  # sacctmgr cuts a heading to the width of its column.
_UNREAD = ("cluster", "reason", "user")  # Of an event.


def statements(document: Document, report: Report) -> list[Statement]:
    lines = [text.rstrip("\r\n") for _, text in document.lines(report)]
    at, kind = next((at, kind) for at, text in enumerate(lines) if (kind := slurm_table(text)))
    found, above = [], ["root"]
    for line, row in _rows(lines, at):
        if cut := [
            name
            for name, cell in row.items()
            if cell.endswith("+") and (kind != "event" or name not in _UNREAD)
        ]:
            raise InputError(
                f"Slurm has cut {row[cut[0]].strip()} to fit its column; run the command with -P", line=line
            )
        keys = {name: cell.strip() for name, cell in row.items()}
        first = keys[{"usage": "account", "event": "nodename"}.get(kind, "name")]
        if kind == "usage":  # sshare shows the tree by indenting.
            depth = len(row["account"]) - len(row["account"].lstrip())
            keys["parent"] = above[min(depth, len(above)) - 1] if depth else ""
            above[depth:] = above[depth:] if keys.get("user") else [first]
        if first:
            found.append(Statement(document, line, {kind: first} | keys))
        elif kind != "event":  # One with no node is of the whole cluster, such as a change of its size.
            raise InputError("the row has no name", line=line)
    return found


def _rows(lines: list[str], at: int) -> Iterator[tuple[int, Keys]]:
    """With a delimiter, or in fixed columns under a ruler."""
    below = [(number, text) for number, text in enumerate(lines[at + 1 :], at + 2) if text.strip(" \t|,;")]
    if below and re.fullmatch(r"[- ]+", below[0][1]):
        edges = [*(found.start() for found in re.finditer("-+", below[0][1])), None]
        cells = [[text[a:b].rstrip() for a, b in pairwise(edges)] for _, text in [(0, lines[at]), *below[1:]]]
        headings, rows = cells[0], list(zip([number for number, _ in below[1:]], cells[1:], strict=True))
    else:
        delimiter = (
            "|" if "|" in lines[at] else next(each for each in DELIMITERS.values() if each in lines[at])
        )
        headings, *cells = [_cells(text, delimiter) for _, text in [(0, lines[at]), *below]]
        rows = list(zip([number for number, _ in below], cells, strict=True))
    names = [_WHOLE.get(name, name) for name in (heading.strip().lower() for heading in headings)]
    while not names[-1]:
        names.pop()
    for line, row in rows:
        if len(row) < len(names) or (any(row[len(names) :]) and "reason" not in names):
            raise InputError(f"the row has {len(row)} cells, and the header {len(names)}", line=line)
        if row != headings:
            yield line, dict(zip(names, row, strict=False))


def _cells(text: str, delimiter: str) -> list[str]:
    """Slurm quotes nothing, and a spreadsheet does."""
    if delimiter == "|" and not text.startswith('"'):
        return text.split("|")
    return next(iter(split([text], delimiter)))[1]
