"""The table of groups, and that of each partition's utilisation."""

from collections.abc import Callable
from typing import Any

import polars as pl

from scheduler.analysis import groups
from scheduler.analysis.partitions import held_while_waiting, utilization
from scheduler.figures.by_group import MOST, hours, totals
from scheduler.figures.memo import per_result
from scheduler.figures.view import View
from scheduler.model import units
from scheduler.model.result import Result
from scheduler.model.schedule import State

MOST_ROWS = 100
MOST_WAITED = 8  # Partitions for which a History says how full they were meanwhile.
_WHOLE = "{:,}".format
COLUMNS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "jobs": ("Jobs", _WHOLE),
    "core_hours": ("Core-hours", hours),
    "gpu_hours": ("GPU-hours", hours),
    "mean_wait_s": ("Mean wait", units.duration),
    "p95_wait_s": ("95% within", units.duration),
    "max_wait_s": ("Longest wait", units.duration),
    **{f"state_{state}": (state.capitalize(), _WHOLE) for state in State.categories},
    "failed": ("Failed in the log", _WHOLE),
}
_ALWAYS = ("jobs", "core_hours", "mean_wait_s", "p95_wait_s", "max_wait_s")


def table(result: Result, view: View) -> dict[str, Any]:
    found = totals(result, view.by, view.only)
    # A log's own failures are among its states.
    names = [
        name
        for name in COLUMNS
        if name in _ALWAYS or (found[name].sum() and not (name == "failed" and result.recorded))
    ]
    if (order := view.order) in names:
        found = found.sort(order, descending=True, nulls_last=True, maintain_order=True)
    others = [pair for pair in view.only if pair[0] != view.by]
    return {
        "columns": [(name, COLUMNS[name][0], order == name) for name in names],
        "rows": [
            {
                "value": row["group"],
                "label": groups.label(view.by, row["group"]),
                "only": [f"{key}:{value}" for key, value in (*others, (view.by, row["group"]))],
                "cells": ["" if row[name] is None else COLUMNS[name][1](row[name]) for name in names],
            }
            for row in found.head(MOST_ROWS).iter_rows(named=True)
        ],
        "more": max(0, len(found) - MOST_ROWS),
        "bars": MOST if len(found) > MOST and view.by != "size" else None,
    }


@per_result
def partitions(result: Result) -> list[dict[str, Any]]:
    if not any(span.node.partitions for span in result.inventory.spans):
        return []
    rows = utilization(result).to_dicts()
    if result.recorded:  # The evidence for its finding.
        waits = totals(result, "partition", ()).filter(pl.col("max_wait_s") > 0)
        waited = set(waits.top_k(MOST_WAITED, by=pl.col("mean_wait_s") * pl.col("counted"))["group"])
        for row in rows:
            shares = held_while_waiting(result, row["partition"]) if row["partition"] in waited else {}
            row["while_waiting"] = ", ".join(
                f"{units.percent(min(1, share))} of {of}" for of, share in shares.items()
            )
    return rows
