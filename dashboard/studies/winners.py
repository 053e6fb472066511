"""Who won and who lost between two runs, as a comparison's page lists it."""

from collections.abc import Callable
from typing import Any

import polars as pl

from scheduler.analysis import comparison
from scheduler.model import units

MOST_JOBS = 5  # Of the winners, and of the losers.
MOST_USERS = 10


def context(changes: pl.DataFrame) -> dict[str, Any]:
    counts = dict(changes["outcome"].value_counts().iter_rows())
    users, sizes = comparison.totals(changes, "user"), comparison.totals(changes, "size")
    hidden = max(0, len(users) - MOST_USERS)
    if hidden:
        users = pl.concat([users.head(MOST_USERS // 2), users.tail(MOST_USERS // 2)])
    groups = [("Cores", _groups(sizes, _size), 0)]
    if (changes["user"] != "").any():
        groups.insert(0, ("User", _groups(users, lambda row: row["user"] or "No user"), hidden))
    return {
        "matched": len(changes),
        **{outcome: counts.get(outcome, 0) for outcome in ("won", "lost", "same")},
        "groups": groups,
        "extremes": [
            ("Won most", comparison.extremes(changes, "won", MOST_JOBS).to_dicts()),
            ("Lost most", comparison.extremes(changes, "lost", MOST_JOBS).to_dicts()),
        ],
    }


def _size(row: dict[str, Any]) -> str:
    return f"{row['size'] // 2 + 1:,} to {row['size']:,}" if row["size"] > 2 else str(row["size"])


def _groups(totals: pl.DataFrame, name: Callable[[dict[str, Any]], str]) -> list[dict[str, Any]]:
    rows = totals.to_dicts()
    longest = max((abs(row["mean_wait_change_s"] or 0) for row in rows), default=0) or 1
    for row in rows:
        change = row["mean_wait_change_s"]
        row["name"], row["bar"] = name(row), round(50 * abs(change or 0) / longest)
        row["tone"] = "" if not change else "better" if change < 0 else "worse"
        row["change"] = (
            "" if change is None else "−+"[change > 0] * bool(change) + units.duration(abs(change))
        )
    return rows
