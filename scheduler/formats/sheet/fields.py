"""What a column can mean, the units that it can be in, and the headings that suggest it."""

from dataclasses import dataclass
from typing import Literal

from scheduler.formats.headings import SECONDS

Quantity = Literal["text", "moment", "length", "memory", "amount", "share", "number"]

SERIAL = "spreadsheet"  # A date that has lost its format: days since the end of 1899.
# What to multiply by. The first is the unit of Rackcast's own headings.
UNITS: dict[Quantity, dict[str, float]] = {
    "moment": SECONDS | {SERIAL: 86_400},
    "length": SECONDS,
    "memory": {"MB": 1, "GB": 1024, "KB": 2**-10, "bytes": 2**-20},
    "amount": {"whole": 1, "thousandths": 1e-3, "percent": 1e-2},
    "share": {"fraction": 1, "thousandths": 1e-3, "percent": 1e-2},
}


@dataclass(frozen=True)
class Field:
    name: str  # Also its heading in Rackcast's own CSV.
    title: str
    quantity: Quantity = "text"
    # Patterns for a heading in lower case, without its unit or separators; the likeliest first.
    signs: tuple[str, ...] = ()

    @property
    def units(self) -> dict[str, float]:
        return UNITS.get(self.quantity, {})


def _field(name: str, title: str, quantity: Quantity = "text", signs: str = "") -> Field:
    return Field(name, title, quantity, tuple(signs.split()))


_HOW_MANY = "(n|num|numberof|total|req|requested|alloc|allocated|plan)?"
_WHEN = "(time|date|at|ts|timestamp)?"
_CORES = f"{_HOW_MANY}(v?cpu|core|proc|processor)s?(num|count|req|requested)? .*numberofresources"
_GPUS = f"{_HOW_MANY}gpus?(num|count|req|requested)?"
_MEMORY = f"{_HOW_MANY}(real)?(mem|memory|ram)(req|requested|size)?"
_MODEL = "gpu(model|type|spec|name)s?"

FIELDS = {
    "jobs": (
        _field("job_id", "Id", "text", "(job|task|pod)?(id|number|no) job|task|pod (pod)?name jobname"),
        _field(
            "submit_s",
            "Arrival",
            "moment",
            f"(submit|submitted|submission|sub|arrival|arrive){_WHEN} (creation|created|create|queued){_WHEN}"
            " time|timestamp|date",
        ),
        _field("run_s", "Run time", "length", "(run|running|execution|exec)(time)?|duration|elapsed(time)?"),
        _field(
            "recorded_start_s", "Recorded start", "moment", f"(start|started|starting|begin|scheduled){_WHEN}"
        ),
        _field(
            "recorded_end_s",
            "Recorded end",
            "moment",
            f"(end|ended|finish|finished|completion|completed|deletion){_WHEN}",
        ),
        _field(
            "limit_s",
            "Time limit",
            "length",
            "(time|wall|walltime)?limit (req|requested)(wall)?time walltime",
        ),
        _field("tasks", "Nodes or tasks", "number", f"{_HOW_MANY}nodes(num|count)?|node(num|count)|numnode"),
        _field("cores", "Cores", "amount", _CORES),
        _field("memory_mb", "Memory", "memory", _MEMORY),
        _field("gpus", "GPUs", "amount", _GPUS),
        _field("gpu_share", "Share of each GPU", "share", "gpu(share|fraction|milli)"),
        _field("gpu_models", "GPU models", "text", _MODEL),
        _field("user", "User", "text", "user(name|id)?|owner|uid"),
        _field("queue", "Queue or partition", "text", "queue(name)?|partition|class"),
        _field("name", "Name", "text", "(job)?name"),
        _field("group", "Group", "text", "group(name|id)?"),
        _field("account", "Account", "text", "account|project"),
        _field("qos", "QoS", "text", "qos"),
        _field("priority", "Priority", "number"),
        _field("after", "Parents", "text", "parents?|dependson|dependency|dependencies"),
        _field("more", "Other fields, as JSON"),
    ),
    "nodes": (
        _field("node", "Name", "text", "(node|host|machine|server)?(name|id)?|sn"),
        _field("count", "How many", "number", f"{_HOW_MANY}nodes|quantity"),
        _field("cores", "Cores", "amount", f"{_CORES} np|capcpu"),
        _field("memory_mb", "Memory", "memory", f"{_MEMORY} capmem"),
        _field("gpus", "GPUs", "amount", f"{_GPUS} capgpu"),
        _field("gpu_model", "GPU model", "text", f"{_MODEL} model"),
        _field("gpu_memory_mb", "Memory of a GPU", "memory", "gpumem(ory)?|vram"),
        _field("partitions", "Partitions", "text", "(partition|queue)s?"),
        _field("idle_w", "Watts when idle, without GPUs", "number", "idle(power|watts|w)"),
        _field("peak_w", "Watts at full load, without GPUs", "number", "(peak|max)(power|watts|w)"),
    ),
}
