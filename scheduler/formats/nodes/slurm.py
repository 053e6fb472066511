"""slurm.conf, gres.conf and the text of `scontrol show`, which have nearly the same keys."""

import re
from collections.abc import Iterator

from scheduler.formats.nodes.slurm_site import read
from scheduler.formats.nodes.statement import Statement
from scheduler.formats.report import Report
from scheduler.formats.source import Document
from scheduler.model.errors import InputError

__all__ = ["read", "statements"]

# A space after = or a comma belongs to the value, unless the next key follows it.
_PAIR = re.compile(r'(?<!\S)(\w++)\s*+\+?=(?:\s++(?!\w++\s*+=))?("[^"]*"|(?:,\s++(?!\w++\s*+=)|\S)*+)')
_PRINTED = re.compile(
    r"^[^#\n]*?\b(?:CPUTot=|TotalNodes=|Configuration data as of|ReservationName=|No reservations in)",
    re.I | re.M,
)
_FREE_TEXT = re.compile(r"(?<!\S)(?:Reason|Comment|Extra)=.*", re.I)
_SETTING = re.compile(r"\s*+(\w++)(?:\[\d++\])?\s++=(?:\s++(.*))?", re.S)  # Of `scontrol show config`.
# The values of these hold = themselves, so what follows a space within them is no next key.
_NESTED = re.compile(
    r"\b((?:Scheduler|Preempt)Parameters|PriorityWeightTRES|TRESBillingWeights)\s*+=\s*+((?:,\s++|\S)*+)",
    re.I,
)
_OPENERS = ("nodename", "partitionname", "nodeset", "downnodes", "reservationname")
_OF_A_NODE = ("cpus", "realmemory", "gres", "sockets", "corespersocket", "threadspercore", "nodes")


def statements(document: Document, report: Report) -> list[Statement]:
    return (_paragraphs if _PRINTED.search(document.text) else _lines)(document, report)


def _pairs(text: str) -> list[tuple[str, str]]:
    text = _NESTED.sub(lambda found: f"{found[1]}={''.join(found[2].split())}", text)
    return [
        (key.lower(), "" if value == "(null)" else value.strip('"')) for key, value in _PAIR.findall(text)
    ]


def _paragraphs(document: Document, report: Report) -> list[Statement]:
    found: list[Statement] = []
    opened = False  # Whether an indented line goes on with a node, a partition or a reservation.
    for line, row in document.lines(report):
        opened = opened and "Configuration data" not in row
        setting = None if opened and row[0].isspace() else _SETTING.fullmatch(row)
        if setting and setting[1].lower() not in (*_OPENERS, *_OF_A_NODE):
            text = (setting[2] or "").strip().strip('"')
            found.append(Statement(document, line, {setting[1].lower(): text * (text != "(null)")}))
            opened = False
        elif pairs := _pairs(_FREE_TEXT.sub("", row)):
            # A reservation of cores has a line like NodeName=n1 CoreIDs=0-3.
            opens = pairs[0][0] in _OPENERS and not (pairs[0][0] == "nodename" and "coreids" in dict(pairs))
            if opens or not found:
                found.append(Statement(document, line, {}))
                opened = opens
            for key, value in pairs:
                found[-1].keys.setdefault(key, value)
    return found


def _lines(document: Document, report: Report) -> list[Statement]:
    """Of a repeated key the last counts, as in Slurm."""
    found = []
    for line, row in _joined(document, report):
        if include := re.fullmatch(r'include\s++"?([^"]++)"?', row, re.I):
            found.append(Statement(document, line, {"include": include[1]}))
            continue
        keys = dict(_pairs(row))
        first = next(iter(keys), "")
        if first in _OF_A_NODE:
            cause = f"{first} belongs on the line of its node or partition; does the line above lack a \\?"
            raise InputError(cause, line=line)
        if keys:
            found.append(Statement(document, line, keys))
        if (not keys or first in _OPENERS) and _PAIR.sub("", row).strip():
            report.note("Text that is not Key=Value was ignored", line)
    return found


def _joined(document: Document, report: Report) -> Iterator[tuple[int, str]]:
    """Slurm takes comments away first, and then joins a line that ends in a backslash to the next."""
    pieces: list[str] = []
    line = 0
    for line, row in document.lines(report):
        row = re.split(r"(?<!\\)#", row, maxsplit=1)[0].rstrip()
        pieces.append(row.removesuffix("\\"))
        if not row.endswith("\\"):
            yield line + 1 - len(pieces), "".join(pieces).strip()
            pieces = []
    if pieces:
        report.note("The last line ends in a backslash: the file may be cut short", line)
        yield line + 1 - len(pieces), "".join(pieces).strip()
