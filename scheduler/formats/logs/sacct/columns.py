"""sacct's columns as those of the recorded log."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, get_type_hints

import polars as pl

from scheduler.formats.dates import day_comes_first, moment
from scheduler.formats.logs.recording import tell
from scheduler.formats.logs.sacct import submit_line, values
from scheduler.formats.report import AtLine, Report
from scheduler.model.errors import InputError
from scheduler.model.hostlists import expand
from scheduler.model.log import COLUMNS, SIZED
from scheduler.model.units import parse_number, parse_whole

_TEXTS = {"cluster": "cluster", "name": "jobname", "user": "user", "group": "group", "account": "account"}
_TEXTS |= {"queue": "partition", "qos": "qos", "exit_code": "exitcode", "submit_line": "submitline"}
_ZONED = re.compile(r"^\d{9,}|:\d\d(?:\.\d+)? ?(?:[-+]\d|Z$|(?![AP]M)[A-Z]{3,4}\b)")
_CLOCK = r"^(?:[0-9]{1,5}-)?[0-9]{2}:[0-9]{2}:[0-9]{2}$"
_TYPES: dict[object, type[pl.DataType]] = {str: pl.String, str | None: pl.String, bool: pl.Boolean}
_NOTHING = pl.lit(None, pl.Float64)
_col = pl.col


class Columns:
    def __init__(self, again: Callable[[], Iterable[pl.DataFrame]]) -> None:
        self._again = again
        self.zoned = False  # Whether its times are Unix times or have an offset.

    @staticmethod
    def id_in(cells: pl.DataFrame) -> str:
        return "jobid" if "jobid" in cells else "jobidraw"

    @cached_property
    def _day_first(self) -> bool | None:
        """It reads the whole log, so only a date that needs it asks."""
        return day_comes_first(cell for cells in self._again() for cell in cells["submit"].unique())

    def _date(self, text: str, what: str) -> float:
        self.zoned = self.zoned or bool(_ZONED.search(text))
        return moment(text, what, day_first=None if text[:4].isdigit() else self._day_first)

    def steps(self, cells: pl.DataFrame) -> pl.DataFrame:
        block, step = _Block(cells, self._date), _col(self.id_in(cells))
        return cells.select(
            pl.col("line").cast(pl.UInt32),
            step=step,
            job_id=step.str.replace(r"\..*", ""),
            start_s=block.date("Start") if "maxrss" in cells else _NOTHING,
            rss=block.value("MaxRSS", values.peak),
        )

    def jobs(self, cells: pl.DataFrame, report: Report) -> pl.DataFrame:
        block = _Block(cells, self._date)
        job_id = block.text(self.id_in(cells))
        rows = cells.select(
            "line",
            job_id=job_id,
            raw_id=block.text("jobidraw") if "jobid" in cells else None,
            array_id=job_id.str.extract(r"^(\d+)_"),
            array_task=job_id.str.extract(r"^\d+_\[?([^\]]+)"),
            het_id=job_id.str.extract(r"^(\d+)\+\d"),
            priority=block.value("Priority", parse_number),
            **{name: block.text(heading) for name, heading in _TEXTS.items()},
            **_times(block, job_id),
            **_amounts(block),
            **_usage(block),
            other=pl.struct(rest).struct.json_encode() if (rest := block.unused()) else None,
        )
        ran = _col("start_s").is_not_null() & (_col("run_s") > 0)
        for cause, which in {
            "the row has no JobID": _col("job_id").is_null(),
            "the job has no time of submission": _col("submit_s").is_null(),
            "the job ran, but its CPUs are not given": ran & ~SIZED,
            "the job ends before its start": _col("run_s") < 0,
        }.items():
            if len(lines := rows.filter(which)["line"]):
                raise InputError(cause, line=lines[0])
        tell(rows, _col("shares"), "Shares of a GPU (gres/shard, gres/mps) were left out", report)
        remark = "Without the column ReqTRES, a job is bound to the GPU model that it ran on"
        tell(rows, _col("asked_gpu_models").is_null() & _col("gpu_models").is_not_null(), remark, report)
        remark = (
            "GPUs were taken from ReqGRES or SubmitLine, which lacks #SBATCH lines, since AllocTRES shows "
            "none. The likely cause is that AccountingStorageTRES does not list gres/gpu"
        )
        tell(rows, ran & (_col("gpus") == 0) & (_col("asked_gpus") > 0), remark, report)
        return rows.select(
            _col(name).cast(kind) for name, kind in COLUMNS.items() if name in rows and rows[name].count()
        )


class _Block:
    """Cells as values. A column that is missing is empty."""

    def __init__(self, cells: pl.DataFrame, date: Callable[[str, str], float]) -> None:
        self._cells, self._date = cells, date
        self._used = {"line"}

    def has(self, heading: str) -> bool:
        self._used.add(heading.lower())
        return heading.lower() in self._cells

    def unused(self) -> list[str]:
        return [heading for heading in self._cells.columns if heading not in self._used]

    def text(self, heading: str) -> pl.Expr:
        return pl.when(_col(heading) != "").then(heading) if self.has(heading) else pl.lit(None, pl.String)

    def value(
        self,
        heading: str,
        parse: Callable[[str, str], Any],
        quick: pl.Expr | None = None,
        kind: Any = pl.Float64,
    ) -> pl.Expr:
        """`quick` reads the usual spelling. Cells repeat, so each other spelling is parsed once."""
        if not self.has(heading):
            return pl.lit(None, kind)
        cells = self._cells.select("line", cell=heading.lower(), quick=_NOTHING if quick is None else quick)
        return self._parsed(cells, heading, parse, kind)

    def _parsed(self, cells: pl.DataFrame, what: str, parse: Callable[[str, str], Any], kind: Any) -> pl.Expr:
        found = {}
        for line, cell, _ in (
            cells.filter(_col("quick").is_null()).unique("cell", keep="first").sort("line").rows()
        ):
            if cell is not None and cell.lower() not in values.UNSET:
                with AtLine(line):
                    found[cell] = parse(cell, what)
        if not found:
            return pl.lit(cells["quick"]) if cells["quick"].count() else pl.lit(None, kind)
        rows = [each._asdict() for each in found.values()] if isinstance(kind, pl.Struct) else found.values()
        slow = cells["cell"].replace_strict(list(found), pl.Series(list(rows), dtype=kind), default=None)
        return pl.lit(cells["quick"].fill_null(slow) if cells["quick"].count() else slow)

    def fields(
        self, heading: str, parse: Callable[[str, str], Any], of: pl.Expr | None = None
    ) -> Callable[[str], pl.Expr]:
        """For a parser that gives a named tuple."""
        hints = get_type_hints(get_type_hints(parse)["return"])
        kind = pl.Struct({name: _TYPES.get(hint, pl.Float64) for name, hint in hints.items()})
        if of is None or not self.has(heading):
            return self.value(heading, parse, kind=kind).struct.field
        return self._parsed(
            self._cells.select("line", cell=of, quick=_NOTHING), heading, parse, kind
        ).struct.field

    def date(self, heading: str) -> pl.Expr:
        usual = _col(heading.lower()).str.to_datetime(
            "%Y-%m-%dT%H:%M:%S", time_unit="ms", strict=False, cache=False
        )
        seconds = usual.cast(pl.Int64) / 1000
        return self.value(heading, self._date, pl.when(seconds > 0).then(seconds))

    def length(self, heading: str, raw_unit_s: int = 1) -> pl.Expr:
        """From the column that ends in Raw, or else from its twin like `1-02:00:00`."""
        cell = _col(heading.lower())
        days = cell.str.head(-9).cast(pl.Float64, strict=False).fill_null(0)
        hours, minutes, seconds = (
            cell.str.slice(at, 2).cast(pl.Float64, strict=False) for at in (-8, -5, -2)
        )
        quick = pl.when(cell.str.contains(_CLOCK)).then(days * 86_400 + hours * 3600 + minutes * 60 + seconds)
        raw = _col(f"{heading.lower()}raw").cast(pl.UInt32, strict=False).cast(pl.Float64)
        return pl.coalesce(
            self.value(f"{heading}Raw", parse_whole, raw) * raw_unit_s,
            self.value(heading, values.length, quick),
        )


def _times(block: _Block, job_id: pl.Expr) -> dict[str, pl.Expr]:
    submit, eligible, start, end = map(block.date, ("Submit", "Eligible", "Start", "End"))
    state = block.value("State", lambda text, _: text.split()[0].rstrip("+").lower(), kind=pl.String)
    suspended = block.length("Suspended")
    run = pl.coalesce(block.length("Elapsed"), end - start - suspended.fill_null(0))
    # Older versions give a job that was cancelled while waiting that moment as its start.
    unplaced = block.text("nodelist").is_in(["None assigned", "NONE ASSIGNED", "none assigned"])
    if block.has("alloctres"):
        unplaced |= block.text("alloctres").is_null() & (run == 0) & (state == "cancelled")
    elif not block.has("nodelist"):
        unplaced |= (run == 0) & (state == "cancelled")
    waited = start.is_null() | (unplaced | job_id.str.contains("[", literal=True)).fill_null(False)
    if block.has("end"):
        state = state.fill_null(
            pl.when(end.is_null()).then(pl.when(waited).then(pl.lit("pending")).otherwise(pl.lit("running")))
        )
    return {
        "state": state,
        "submit_s": submit,
        "eligible_s": eligible,
        "never_eligible": pl.when(waited).then(eligible.is_null() & block.text("eligible").is_not_null()),
        "start_s": pl.when(~waited).then(start),
        "end_s": pl.coalesce(end, pl.when(waited & (state == "cancelled")).then(start)),
        "run_s": pl.when(~waited).then(run),
        "suspended_s": suspended,
        "limit_s": block.length("Timelimit", 60),
    }


def _amounts(block: _Block) -> dict[str, pl.Expr]:
    held, asked = block.fields("AllocTRES", values.tres), block.fields("ReqTRES", values.tres)
    given, wanted = block.fields("AllocGRES", values.gres), block.fields("ReqGRES", values.gres)
    memory = block.fields("ReqMem", values.memory)
    line = block.fields("SubmitLine", submit_line.asked, submit_line.options_in(_col("submitline")))
    simple = pl.when(_col("nodelist").str.contains(r"^[-\w.]+\d$")).then(1.0)
    listed = block.value("NodeList", lambda hosts, _: len(expand(hosts)), simple)

    def counts(*headings: str) -> list[pl.Expr]:
        return [block.value(heading, values.count) for heading in headings]

    nodes = pl.coalesce(held("nodes"), listed, *counts("AllocNodes", "NNodes"))
    cores = pl.coalesce(held("cores"), *counts("AllocCPUS", "NCPUS"))
    asked_nodes = pl.coalesce(asked("nodes"), *counts("ReqNodes"))
    asked_cores = pl.coalesce(asked("cores"), *counts("ReqCPUS"))
    each = {"n": pl.coalesce(nodes, asked_nodes, 1), "c": pl.coalesce(cores, asked_cores, 1)}

    def times(per: pl.Expr, **by: pl.Expr) -> pl.Expr:
        return pl.coalesce(*(pl.when(per == name).then(factor) for name, factor in by.items()), 1)

    def some(amount: pl.Expr) -> pl.Expr:
        return pl.when(amount > 0).then(amount)

    def named(models: pl.Expr) -> pl.Expr:
        return pl.when(models != "").then(models)

    by_line = line("gpus") * times(
        line("gpus_per"),
        node=each["n"],
        task=pl.coalesce(line("tasks"), each["n"] * line("tasks_per_node").fill_null(1)),
    )
    models = (asked("gpu_models"), wanted("models"), line("gpu_models"))
    return {
        "nodes": nodes,
        "cores": cores,
        "memory_mb": held("memory_mb"),
        "gpus": pl.coalesce(some(held("gpus")), given("amount"), held("gpus")),
        "gpu_models": named(held("gpu_models")),
        "hosts": pl.when(listed > 0).then(block.text("nodelist")),
        "asked_nodes": asked_nodes,
        "asked_cores": asked_cores,
        "asked_memory_mb": pl.coalesce(some(asked("memory_mb")), memory("mb") * times(memory("per"), **each)),
        "asked_gpus": pl.coalesce(some(asked("gpus")), some(wanted("amount")) * each["n"], some(by_line)),
        "asked_gpu_models": pl.coalesce(*map(named, models), pl.lit("" if block.has("reqtres") else None)),
        "shares": pl.coalesce(held("shares"), asked("shares")),
        "used_energy_j": pl.coalesce(
            *(block.value(name, values.joules) for name in ("ConsumedEnergyRaw", "ConsumedEnergy")),
            held("energy_j"),
        ),
        **{name: line(name) for name in ("exclusive", "options", "dependency")},
        **{name: pl.coalesce(block.text(name), line(name)) for name in ("constraints", "reservation")},
    }


def _usage(block: _Block) -> dict[str, pl.Expr]:
    """Without its steps, sacct gives 0 for the CPU time of a job."""
    total, user, system = (block.value(name, values.length) for name in ("TotalCPU", "UserCPU", "SystemCPU"))
    cpu_s = pl.coalesce(total, user + system.fill_null(0))
    return {
        "used_cpu_s": pl.when(cpu_s > 0).then(cpu_s),
        "used_memory_mb": block.value("MaxRSS", values.peak),
    }
