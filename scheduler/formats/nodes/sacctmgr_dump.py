"""`sacctmgr dump`: accounts and users with their shares and limits, and from Slurm 25.05 the QOS."""

import re

from scheduler.formats.nodes.slurm_site import read
from scheduler.formats.nodes.statement import Keys, Statement
from scheduler.formats.report import Report
from scheduler.formats.source import Document
from scheduler.model.errors import InputError
from scheduler.model.slurm.config import ROOT

__all__ = ["read", "statements"]

_QUOTES = str.maketrans('‘’“”"–', "'''''-")
_ENTRY = re.compile(r"(cluster|parent|account|user|qos)\s*+-\s*+('[^']*+'|[^:']++)\s*+(:.*)?", re.I)
# A colon also stands within a value, as in gres/gpu:a100=2, and so does an apostrophe within a description.
_FIELD = re.compile(
    r"[:\s]++(\w++)\s*+[-+]?=\s*+(?:'(.*?)'(?=\s*+(?::|$))|(?!')((?:gres/[\w.-]++:|[^:])*+))", re.I
)


def statements(document: Document, report: Report) -> list[Statement]:
    found: list[Statement] = []
    cluster, parent = "", ROOT
    for line, text in document.lines(report):
        if not (row := text.translate(_QUOTES).strip()) or row.startswith(("#", "```")):
            continue
        if not (entry := _ENTRY.fullmatch(row)):
            if found or re.match(r"(?:cluster|parent|account|user|qos) *- *'", row, re.I):
                raise InputError("write it like User - 'name':Fairshare=1, or begin it with #", line=line)
            report.note("Text above the first entry was ignored", line)
            continue
        kind, name = entry[1].lower(), entry[2].strip("' ")
        if kind == "parent":
            parent = name
            continue
        if kind == "cluster":
            cluster, parent = name, ROOT
        heads: dict[str, Keys] = {
            "qos": {"qosname": name},
            "cluster": {"association": ROOT, "cluster": cluster},
            "account": {"association": name, "parent": parent, "cluster": cluster},
            "user": {"association": parent, "user": name, "cluster": cluster},
        }
        keys = _options((entry[3] or "").rstrip(": "), name, line)
        found.append(Statement(document, line, heads[kind] | keys | heads[kind]))
    return found


def _options(text: str, name: str, line: int) -> Keys:
    keys, at = {}, 0
    while at < len(text):
        if not (field := _FIELD.match(text, at)):
            raise InputError(f"the options of {name} must be written like :Fairshare=1:MaxJobs=4", line=line)
        keys[field[1].lower()], at = (field[2] or field[3] or "").strip(), field.end()
    return keys
