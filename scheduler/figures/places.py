"""Where segments ran, in words."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from scheduler.energy.window import row_name
from scheduler.figures.memo import per_result
from scheduler.model.result import Result


def among(table: pl.DataFrame, column: str, numbers: pl.Series) -> pl.DataFrame:
    """The rows with one of these numbers. They are mostly neighbours, and a range is quicker to find."""
    if table.is_empty():
        return table
    near = table.filter(pl.col(column).is_between(numbers.min(), numbers.max()))
    return near.filter(pl.col(column).is_in(numbers.cast(table.schema[column]).implode()))


def listed(items: Sequence[str], most: int = 3) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def node_range(result: Result, first: int, end: int) -> str:
    names = result.inventory.names
    return row_name(names[first], names[end - 1])


def node_names(result: Result, segments: pl.Series, most: int) -> dict[int, str]:
    """Each segment's nodes, as at most so many ranges: `n0 to n3, n7`."""
    ranges: dict[int, list[list[int]]] = defaultdict(list)
    holds = among(result.schedule.holds, "segment", segments).sort("first_node")
    for segment, first, end in holds.select("segment", "first_node", "end_node").iter_rows():
        found = ranges[segment]
        if found and first <= found[-1][1]:
            found[-1][1] = max(end, found[-1][1])
        else:
            found.append([first, end])
    return {
        segment: listed([node_range(result, *pair) for pair in found], most)
        for segment, found in ranges.items()
    }


def gpu_names(result: Result, segments: pl.Series, most: int) -> dict[int, str]:
    """Each segment's GPUs, on at most so many nodes: `n0 #0 #1, n1 #3 (50%)`."""
    held: dict[int, dict[int, str]] = defaultdict(dict)
    units = among(result.schedule.units, "segment", segments).filter(resource="gpu").sort("node", "unit")
    for segment, node, unit, amount in units.select("segment", "node", "unit", "amount").iter_rows():
        so_far = held[segment].get(node, result.inventory.names[node])
        held[segment][node] = f"{so_far} #{unit}" + f" ({amount:.0%})" * (amount < 1)
    return {segment: listed(list(nodes.values()), most) for segment, nodes in held.items()}


@per_result
def find_job(result: Result, job_id: str) -> int | None:
    return result.jobs["job_id"].index_of(job_id) if job_id else None
