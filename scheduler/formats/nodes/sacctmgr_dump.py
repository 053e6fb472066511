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
# A colon also stands within a value, as in gres/gpu:a100=2.
_FIELD = re.compile(r":\s*+(\w++)\s*+=\s*+((?:'[^']*+'|gres/\w++:|[^:])*+)", re.I)


def statements(document: Document, report: Report) -> list[Statement]:
    found: list[Statement] = []
    parent = ROOT
    for line, text in document.lines(report):
        if not (row := text.translate(_QUOTES).strip()) or row.startswith("#"):
            continue
        if not (entry := _ENTRY.fullmatch(row)):
            if found:
                raise InputError("write it like User - 'name':Fairshare=1, or begin it with #", line=line)
            report.note("Text above the first entry was ignored", line)
            continue
        kind, name = entry[1].lower(), entry[2].strip("' ")
        keys = {key.lower(): value.strip("' ") for key, value in _FIELD.findall(entry[3] or "")}
        if _FIELD.sub("", entry[3] or "").strip(": "):
            raise InputError(f"the options of {name} must be written like :Fairshare=1:MaxJobs=4", line=line)
        if kind == "parent":
            parent = name
            continue
        heads: dict[str, Keys] = {
            "qos": {"qosname": name},
            "cluster": {"association": ROOT},
            "account": {"association": name, "parent": parent},
            "user": {"association": parent, "user": name},
        }
        found.append(Statement(document, line, heads[kind] | keys | heads[kind]))
    return found
