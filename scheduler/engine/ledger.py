"""Writes down what happens, compactly, and hands it over as the schedule's tables."""

from array import array
from collections.abc import Iterable
from math import nan
from typing import Final

import numpy as np
import polars as pl

from scheduler.engine.cluster import Holding, Unit
from scheduler.engine.resources import MILLI
from scheduler.model import schedule as tables
from scheduler.model.causes import CAUSES
from scheduler.model.inventory import Inventory
from scheduler.model.schedule import Schedule

KIND: Final = {name: code for code, name in enumerate(tables.SegmentKind.categories)}
OUTCOME: Final = {name: code for code, name in enumerate(tables.Outcome.categories)}
CAUSE: Final = {name: code for code, name in enumerate(CAUSES)}
_WIDTH: Final = len(tables.SEGMENTS)


class Ledger:
    """Rows are kept as flat arrays of numbers: a million tuples would take ten times the memory."""

    def __init__(self, jobs: int) -> None:
        self.ready = array("d", [nan]) * jobs
        self.failures: dict[
            int, tuple[str, str, float | None]
        ] = {}  # State, reason, and when it was dropped.
        self.loads = array("d")
        self.node_states: list[tuple[int, float, float, str, str | None]] = []
        self.records: list[tuple[float, int, str]] = []
        self._waits = array("d")
        self._segments = array("d")
        self._edges = array("q")
        self._edge_counts = array("q")
        self._destinations = array("d")
        self._placements = array("d")
        self._units: list[tuple[int, *Unit]] = []

    def open(self, job: int, kind: str, now: float, holding: Holding) -> int:
        segment = len(self._edge_counts)
        self._segments.fromlist([job, KIND[kind], now, now, nan, nan, nan])
        self._edges.fromlist(holding.cores)
        self._edge_counts.append(len(holding.cores))
        if holding.placement:
            for share in holding.placement:
                for group, count in share.tasks:
                    self._placements.fromlist([segment, share.first, share.end, group, count])
            self._units += [(segment, *unit) for unit in holding.units]
        return segment

    def close(
        self,
        segment: int,
        now: float,
        outcome: str | None = None,
        unused_s: float = nan,
        saved_s: float = nan,
    ) -> None:
        at = segment * _WIDTH
        self._segments[at + 3] = now
        if outcome:
            self._segments[at + 4] = OUTCOME[outcome]
            self._segments[at + 5] = unused_s
            self._segments[at + 6] = saved_s

    def wait(self, job: int, now: float, cause: str, by: float = nan) -> None:
        self._waits.fromlist([job, now, CAUSE[cause], by])

    def copy(self, job: int, kind: str, start: float, end: float, nodes: Iterable[tuple[int, int]]) -> None:
        segment = self.open(job, kind, start, Holding([], (), []))
        self.close(segment, end)
        for span in nodes:
            self._destinations.fromlist([segment, *span, nan, nan])

    def schedule(self, inventory: Inventory) -> Schedule:
        """Empties the ledger as it goes, so that no table is held twice."""
        holds = pl.concat([self._holds(inventory), _drain(self._destinations, tables.HOLDS)])
        return Schedule(
            outcomes=self._outcomes(),
            segments=_drain(self._segments, tables.SEGMENTS),
            holds=holds.sort("segment", "first_node", "first_core"),
            placements=_drain(self._placements, tables.PLACEMENTS),
            waits=_drain(self._waits, tables.WAITS),
            records=pl.DataFrame(self.records, tables.RECORDS, orient="row"),
            units=pl.DataFrame(self._units, tables.UNITS, orient="row"),
            loads=_drain(self.loads, tables.LOADS).sort("segment", maintain_order=True),
            node_states=pl.DataFrame(self.node_states, tables.NODE_STATES, orient="row").sort(
                "node", maintain_order=True
            ),
        )

    def _holds(self, inventory: Inventory) -> pl.DataFrame:
        low, high = np.array(self._edges, np.int64).reshape(-1, 2).T
        counts = np.array(self._edge_counts, np.int64) // 2
        del self._edges[:]
        edges = inventory.core_edges * MILLI
        columns = [
            np.repeat(np.arange(len(counts), dtype=np.int32), counts),
            np.searchsorted(edges, low, "right").astype(np.int32) - 1,
            np.searchsorted(edges, high, "left").astype(np.int32),
            low / MILLI,
            high / MILLI,
        ]
        return pl.DataFrame(columns, tables.HOLDS, orient="col")

    def _outcomes(self) -> pl.DataFrame:
        schema = {"job": tables.Index, **tables.OUTCOMES}
        del schema["ready_s"]
        failures = pl.DataFrame([(job, *fate) for job, fate in self.failures.items()], schema, orient="row")
        return (
            pl.DataFrame({"ready_s": np.frombuffer(self.ready)}, nan_to_null=True)
            .with_columns(job=pl.row_index().cast(tables.Index))
            .join(failures, on="job", how="left", maintain_order="left")
            .with_columns(pl.col("state").fill_null("done"))
            .select(tables.OUTCOMES.names())
        )


def _drain(numbers: "array[float]", schema: pl.Schema) -> pl.DataFrame:
    columns = []
    for at, (name, dtype) in enumerate(schema.items()):
        column = pl.Series(name, np.frombuffer(numbers)[at :: len(schema)].copy(), nan_to_null=True)
        if isinstance(dtype, pl.Enum):
            column = dtype.categories.cast(dtype).gather(column.cast(pl.UInt32)).alias(name)
        columns.append(column.cast(dtype))
    del numbers[:]
    return pl.DataFrame(columns)
