"""The part of a schedule that a Gantt chart shows: a window of time, and rows of nodes or of jobs."""

from dataclasses import dataclass

import polars as pl

from scheduler.energy.window import Window
from scheduler.figures.blocks import job_rows
from scheduler.figures.view import View
from scheduler.model.result import Result

TALLEST = 400  # Pixels, when the rows are nodes.
SHORT = 220  # Pixels, whatever the rows.


@dataclass(frozen=True)
class Canvas:
    window: Window
    first: int
    end: int
    jobs: pl.Series | None  # Each row's job, when the rows are jobs.
    height: int

    @classmethod
    def of(cls, result: Result, view: View, tallest: int = TALLEST) -> "Canvas":
        window, most = view.window(result), SHORT if view.short else 560
        if view.rows == "node":
            first, end = view.nodes(result)
            return cls(window, first, end, None, min(max(56 * (end - first), 160), tallest, most))
        jobs = job_rows(result, window, view.only)
        return cls(window, 0, max(1, len(jobs)), jobs, min(max(24 * len(jobs), 160), most))

    @property
    def rows(self) -> int:
        return self.end - self.first

    @property
    def pixel(self) -> tuple[float, float]:
        """In seconds and in rows."""
        return (self.window.end_s - self.window.start_s) / self.window.pixels, self.rows / self.height
