"""The files that `--out` and the download links give. docs/outputs.md describes them."""

import io
import json
from typing import Any

import polars as pl

from scheduler.model.result import Result

FORMAT_VERSION = 1


def jobs_csv(result: Result) -> bytes:
    return _csv(result.jobs)


def segments_csv(result: Result) -> bytes:
    segments = result.schedule.segments.with_row_index("segment").cast({"segment": pl.Int32})
    table = segments.join(_node_lists(result.schedule.holds), on="segment", how="left", maintain_order="left")
    return _csv(
        table.select(
            result.jobs["job_id"].gather(segments["job"]), "kind", "start_s", "end_s", "nodes", "outcome"
        )
    )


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


def _csv(table: pl.DataFrame) -> bytes:
    # A spreadsheet runs text that begins like a formula; an apostrophe keeps it text.
    text = pl.col(pl.String).replace("", None).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'$1")
    buffer = io.BytesIO()
    table.with_columns(text).write_csv(buffer, float_scientific=False)
    return buffer.getvalue()
