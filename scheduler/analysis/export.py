"""The files that `--out` and the download links give. docs/outputs.md describes them."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import polars as pl

from scheduler.model.result import Result
from scheduler.model.schedule import Index

FORMAT_VERSION = 1
_BATCH = 50_000  # Rows turned into text at once, which bounds memory.


def jobs_csv(result: Result) -> bytes:
    return _csv(result.jobs)


def segments_csv(result: Result) -> bytes:
    def described(segments: pl.DataFrame) -> pl.DataFrame:
        holds = result.schedule.holds.filter(
            pl.col("segment").is_between(segments["segment"].min(), segments["segment"].max())
        )
        return segments.join(_node_lists(holds), on="segment", how="left", maintain_order="left").select(
            result.jobs["job_id"].gather(segments["job"]), "kind", "start_s", "end_s", "nodes", "outcome"
        )

    return _csv(result.schedule.segments.with_columns(segment=pl.row_index().cast(Index)), described)


def summary_json(result: Result) -> bytes:
    document: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "version": result.version,
        **result.summary,
        "settings": result.settings.model_dump(mode="json"),
        "notes": result.notes,
        "audit": result.audit,
    }
    return json.dumps(document, indent=2, allow_nan=False).encode() + b"\n"


def _node_lists(holds: pl.DataFrame) -> pl.DataFrame:
    """Each segment's nodes as `0-3 7`, with ranges that touch or share a node joined."""
    segment, first, end = pl.col("segment"), pl.col("first_node"), pl.col("end_node")
    # Shifted by segment, the ranges of all segments can be merged in one pass.
    shift = segment.cast(pl.Int64) * 2**31
    ranges = (
        holds.sort(shift + first)
        .with_columns(reach=(shift + end).cum_max())
        .with_columns(opens=(shift + first > pl.col("reach").shift()).fill_null(True))
        .select(
            segment.filter("opens"),
            first.filter("opens"),
            last=(pl.col("reach") - shift - 1).filter(pl.col("opens").shift(-1, fill_value=True)),
        )
    )
    text = pl.concat_str(
        first, pl.when(pl.col("last") > first).then("last"), separator="-", ignore_nulls=True
    )
    return ranges.with_columns(nodes=text).group_by("segment").agg(pl.col("nodes").str.join(" "))


def _csv(table: pl.DataFrame, shape: Callable[[pl.DataFrame], pl.DataFrame] = pl.DataFrame) -> bytes:
    firsts = range(0, max(table.height, 1), _BATCH)
    return b"".join(csv_chunks(shape(table.slice(first, _BATCH)) for first in firsts))


def csv_chunks(batches: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    # A spreadsheet runs text that begins like a formula; an apostrophe keeps it text.
    text = pl.col(pl.String).replace("", None).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'$1")
    for number, rows in enumerate(batches):
        yield rows.with_columns(text).write_csv(include_header=not number, float_scientific=False).encode()
