"""The formats. A new one is a line here, a sniff, and a module with `read(document, batch) -> Model`.

A module is imported only when its format is met. One that writes has `write(model) -> bytes`.
"""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import NamedTuple, get_args

from scheduler.formats.limits import MAX_LINES, MAX_RATES
from scheduler.formats.sniffs import logs, readings, sites, strangers, workloads
from scheduler.formats.sniffs.head import Head, Sniff, xml
from scheduler.formats.source import NOT_TEXT, Document
from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_JOBS
from scheduler.model.site import Site
from scheduler.model.tariff import Tariff
from scheduler.model.telemetry import Telemetry
from scheduler.model.workload import Workload

Model = Workload | Site | Tariff | Telemetry


class Bound(NamedTuple):
    """How often some bytes may stand in a file. Counting them is many times faster than reading it."""

    mark: bytes
    most: int = MAX_JOBS
    noun: str = "jobs"
    beside: int = 0  # Lines that are no rows.


_A_LINE = Bound(b"\n", noun="rows")
_A_LOG = Bound(b"\n", MAX_LINES, "lines")
_A_RATE = Bound(b"\n", MAX_RATES, "rows", 1)


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    module: str
    sniff: Sniff
    writes: tuple[type[Model], ...] = ()
    suffix: str = ""
    bound: Bound | None = None
    patcher: str = ""  # A module with `patch(documents, old, new, depths)`, which makes an edit in its files.

    def load(self) -> ModuleType:
        return import_module(f"scheduler.formats.{self.module}")


# Tried in this order. Formats that take in other files come before the formats of those files.
FORMATS = (
    Format("haizea-conf", "Haizea configuration", "haizea_conf", workloads.haizea_conf, patcher="lwf.study"),
    Format(
        "qcg", "QCG", "qcg", xml("qcgjob", "grmsjob"), (Workload,), ".xml", Bound(b"<task "), "qcg.patcher"
    ),
    Format(
        "lwf",
        "LWF",
        "lwf",
        xml("lease-workload", "site"),
        (Workload, Site),
        ".lwf",
        Bound(b"<lease-request "),
        "lwf.patcher",
    ),
    Format("lwf-annotations", "Haizea annotations", "lwf.annotations", xml("lease-annotations")),
    Format("dcworms", "DCworms XML", "dcworms", xml("environment"), (Site,), ".xml", None, "dcworms.patcher"),
    Format("debb", "DEBB", "debb", xml("plmxml")),
    Format("debb-component", "DEBB component", "debb.component", sites.debb_component),
    Format("simgrid", "SimGrid platform", "simgrid", xml("platform")),
    Format("pbsnodes", "pbsnodes", "nodes.pbsnodes", sites.pbsnodes),
    Format("bundle", "Rackcast bundle", "bundle", workloads.bundle),
    Format("batsim", "Batsim JSON", "batsim", workloads.batsim, bound=Bound(b'"subtime"')),
    Format("scontrol-json", "Slurm nodes as JSON", "nodes.scontrol_json", sites.scontrol_json),
    Format(
        "sacct-json", "Slurm sacct as JSON", "logs.sacct_json", logs.sacct_json, bound=Bound(b'"submission"')
    ),
    Format("qstat", "PBS qstat", "logs.qstat", logs.qstat, bound=Bound(b'"job_state"')),
    Format("condor", "HTCondor history", "logs.condor", logs.condor, bound=Bound(b"QDate")),
    Format("prometheus", "Prometheus", "telemetry.prometheus", readings.prometheus),
    Format("json", "JSON", "json_format", workloads.json, get_args(Model), ".json", Bound(b'"submit_s"')),
    Format("nvidia-smi", "nvidia-smi CSV", "telemetry.smi", readings.nvidia_smi),
    Format("dmon", "nvidia-smi dmon", "telemetry.dmon", readings.dmon),
    Format("dcgm", "DCGM", "telemetry.dcgm", readings.dcgm),
    Format("dcgmi-dmon", "dcgmi dmon", "telemetry.dcgmi", readings.dcgmi_dmon),
    Format("sacct", "Slurm sacct", "logs.sacct", logs.sacct, bound=_A_LOG),
    Format("slurm-nodes", "Slurm configuration", "nodes.slurm", sites.slurm_nodes),
    Format("sacctmgr-dump", "Slurm accounts", "nodes.sacctmgr_dump", sites.sacctmgr_dump),
    Format("slurm-table", "Slurm QOS, usage or events", "nodes.slurm_tables", sites.slurm_tables),
    Format("sinfo", "Slurm sinfo", "nodes.sinfo", sites.sinfo),
    Format("torque", "Torque accounting", "logs.torque", logs.torque, bound=_A_LOG),
    Format("lsf", "LSF accounting", "logs.lsf", logs.lsf, bound=Bound(b'"JOB_FINISH"')),
    Format("grid-engine", "Grid Engine accounting", "logs.grid_engine", logs.grid_engine, bound=_A_LINE),
    Format("swf", "SWF", "swf", workloads.swf, (Workload,), ".swf", _A_LINE, "swf.patcher"),
    Format(
        "lwf-columns", "ten-column LWF", "lwf_columns", workloads.lwf_columns, (), "", _A_LINE, "lwf_columns"
    ),
    Format("tariff", "tariff CSV", "tariff_csv", readings.tariff, (Tariff,), ".csv", _A_RATE),
    Format("gpu-table", "table of GPU readings", "telemetry.gpu_table", readings.gpu_table),
    TABLE := Format("csv", "CSV", "sheet", workloads.table, (Workload,), ".csv", _A_LINE._replace(beside=1)),
    Format("columns", "a CSV's columns", "sheet.mapping", workloads.columns),
)


def head_of(document: Document) -> Head:
    if cause := strangers.by_magic(document.data):
        raise InputError(cause, file=document.name)
    text = "" if document.root else document.head.replace("\xa0", " ")
    if "\0" in text:
        raise InputError(NOT_TEXT, file=document.name, line=text.count("\n", 0, text.index("\0")) + 1)
    return Head(document.root, text)


def recognise(document: Document) -> Format:
    """The format of a document, told by its content."""
    head = head_of(document)
    found = next((format for format in FORMATS if format.sniff(head)), None)
    cause = strangers.lookalike(head) if found in (None, TABLE) else None
    if cause or not found:
        raise InputError(cause or strangers.unknown(head), file=document.name, line=1)
    return found
