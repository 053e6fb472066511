"""How each kind of rectangle looks, and what the pointer says about it."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from scheduler.figures.blocks import Mark
from scheduler.figures.colouring import user_name
from scheduler.figures.places import gpu_names, node_names
from scheduler.figures.style import CLEAR, NEUTRAL, RED, Theme, clock, label
from scheduler.model import units
from scheduler.model.calendar import Calendar
from scheduler.model.result import Result

NAMES = {
    Mark.UNUSED: "Requested, not used",
    Mark.HELD: "Not yet due to start",
    Mark.WAIT: "Waiting",
    Mark.OFF: "Node powered down",
    Mark.TRANSITION: "Node switching",
    Mark.DOWN: "Node down",
    Mark.RUN: "Run",
    Mark.RESERVATION: "Reservation",
    Mark.LOST: "Work lost",
    Mark.SLOWED: "Lower P-state",
    Mark.SUSPEND: "Suspend",
    Mark.RESUME: "Resume",
    Mark.SHUTDOWN: "Shutdown",
    Mark.MIGRATE: "Migrate",
    Mark.TRANSFER: "Image transfer",
    Mark.REFUSED: "Never ran",
    Mark.TRIGGER: "Trigger fired",
}
# These often last less than a pixel, so each also gets a sign.
SIGNS = {
    Mark.SUSPEND: "triangle-down",
    Mark.RESUME: "triangle-up",
    Mark.SHUTDOWN: "square",
    Mark.MIGRATE: "diamond",
    Mark.TRANSFER: "circle",
    Mark.REFUSED: "x",
    Mark.TRIGGER: "star-diamond",
}
IN_JOB_COLOUR = (Mark.RUN, Mark.RESERVATION, Mark.LOST)
IS_RUN = pl.col("mark").is_between(min(IN_JOB_COLOUR).value, max(IN_JOB_COLOUR).value)


@dataclass(frozen=True)
class Look:
    colour: str  # All there is of it in a coverage image.
    pattern: str = ""
    ink: str = ""
    hollow: bool = False

    def marker(self, outline: str, width: float) -> dict[str, Any]:
        fill = CLEAR if self.hollow else self.colour
        marker: dict[str, Any] = {"color": fill, "line": {"color": outline, "width": width}}
        if self.pattern:
            marker["pattern"] = {
                "shape": self.pattern,
                "bgcolor": fill,
                "fgcolor": self.ink,
                "fgopacity": 0.6,
                "size": 7,
                "solidity": 0.14 if self.hollow else 0.3,
            }
        return marker


def look(mark: Mark, theme: Theme, job_colour: str = NEUTRAL) -> Look:
    return {
        Mark.UNUSED: Look(theme.grid, "/", NEUTRAL, hollow=True),
        Mark.HELD: Look(theme.grid, "|", NEUTRAL),
        Mark.WAIT: Look(theme.faint),
        Mark.OFF: Look(theme.off),
        Mark.TRANSITION: Look(theme.muted, "|", theme.paper),
        Mark.DOWN: Look("#b3261e", "x", theme.paper),
        Mark.RUN: Look(job_colour),
        Mark.RESERVATION: Look(job_colour, "x", "#ffffff"),
        Mark.LOST: Look(job_colour, "\\", theme.paper),
        Mark.SLOWED: Look(theme.ink, ".", "#ffffff", hollow=True),
        Mark.SUSPEND: Look(theme.ink),
        Mark.RESUME: Look(theme.muted),
        Mark.SHUTDOWN: Look("#8a6d4b"),
        Mark.MIGRATE: Look("#aa3377"),
        Mark.TRANSFER: Look("#12a5bd"),
        Mark.REFUSED: Look(RED),
        Mark.TRIGGER: Look(theme.ink),
    }[mark]


def hover_texts(result: Result, blocks: pl.DataFrame, calendar: Calendar | None) -> list[str]:
    of_jobs = blocks.drop_nulls("job")
    segments = of_jobs["segment"].drop_nulls().unique()
    nodes, gpus = node_names(result, segments, 3), gpu_names(result, segments, 3)
    rows = of_jobs["job"].unique()
    jobs = dict(zip(rows, map(_about_job, result.jobs[rows].iter_rows(named=True)), strict=True))
    texts = []
    for job, segment, mark, start, end in blocks.select("job", "segment", "mark", "x0", "x1").iter_rows():
        if job is None:
            texts.append((_about_trigger if mark == Mark.TRIGGER else _about_node)(result, segment, calendar))
            continue
        lines = [jobs[job], f"{NAMES[mark]}: {_period(start, end, calendar)}"]
        if segment in nodes:
            lines.append(f"Nodes: {label(nodes[segment], 90)}")
        if segment in gpus:
            lines.append(f"GPUs: {label(gpus[segment], 90)}")
        texts.append("<br>".join(lines))
    return texts


def _period(start: float, end: float, calendar: Calendar | None) -> str:
    since = clock(start, calendar)
    if end == float("inf"):
        return f"from {since} on"
    return f"{units.duration(end - start)} from {since}" if end > start else f"at {since}"


def _about_job(job: dict[str, Any]) -> str:
    title = " · ".join(filter(None, (label(job["name"] or ""), user_name(job["user"] or ""))))
    facts = [units.counted(job["cores"], "core")]
    if job["gpus"]:
        facts.append(units.counted(job["gpus"], "GPU"))
    if job["wait_s"] is not None:
        facts.append(f"waited {units.duration(job['wait_s'])}")
    return f"<b>Job {label(job['job_id'])}</b> {title}<br>{' · '.join(facts)} · {job['state']}"


def _about_trigger(result: Result, row: int, calendar: Calendar | None) -> str:
    time, node, text = result.schedule.records.row(row)
    name = label(result.inventory.names[node])
    return f"<b>{name}</b><br>Trigger at {clock(time, calendar)}: {label(text, 90)}"


def _about_node(result: Result, row: int, calendar: Calendar | None) -> str:
    node, start, end, state, target = result.schedule.node_states.row(row)
    what = label(state) + (f" → {label(target)}" if target else "")
    return f"<b>{label(result.inventory.names[node])}</b><br>{what}: {_period(start, end, calendar)}"
