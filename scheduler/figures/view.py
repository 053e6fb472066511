"""What a reader has chosen to look at, and the stretch of time that follows from it."""

from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidatorFunctionWrapHandler
from pydantic import field_validator as validator
from pydantic_core import PydanticUseDefault

from scheduler.analysis.groups import Only
from scheduler.energy.window import Window
from scheduler.figures.memo import per_result
from scheduler.model.calendar import Calendar, zones
from scheduler.model.limits import MAX_NODES, MAX_SECONDS
from scheduler.model.result import Result

Floats = NDArray[np.float64]
Moment = Annotated[float, Field(ge=-MAX_SECONDS, le=1000 * MAX_SECONDS)]
SHORTEST_S = 0.01


class Choices(BaseModel):
    """Options that travel in a link. One that cannot be read falls back to its default."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @validator("*", mode="wrap")
    @classmethod
    def _default_if_unreadable(cls, value: Any, read: ValidatorFunctionWrapHandler) -> Any:
        try:
            return read(value)
        except ValidationError:
            raise PydanticUseDefault from None


class View(Choices):
    start: Moment | None = None
    end: Moment | None = None
    first_node: Annotated[int, Field(ge=0, lt=MAX_NODES)] = 0
    end_node: Annotated[int, Field(gt=0, le=MAX_NODES)] = MAX_NODES
    rows: Literal["node", "job"] = "node"
    colour: Literal["group", "user", "state", "wait"] = "group"
    by: Literal["", "partition", "account", "user", "qos", "size", "gpu_model"] = ""
    only: Only = ()
    order: str = ""  # The column that the table of groups is sorted by.
    epoch_s: Moment | None = None  # Given this, times are shown as dates.
    zone: str = "UTC"
    stack: Literal["component", "rack", "node"] = "component"
    metric: str = "util"  # Of the GPU map.
    # In place of the whole fleet: one of the nodes that have GPUs, and one GPU number within a node.
    host: Annotated[int, Field(ge=0, lt=MAX_NODES)] | None = None
    gpu: Annotated[int, Field(ge=0, lt=MAX_NODES)] | None = None
    job: str = ""  # The id of the selected job.
    width: Annotated[int, Field(ge=200, le=4000)] = 1100  # Of the whole figure, in pixels.
    dark: bool = False
    vector: bool = False  # For a file: bars, where the screen would get an image.
    short: bool = False  # The Gantt chart shares the screen with the overview.

    @property
    def narrow(self) -> bool:
        return self.width < 560

    @property
    def calendar(self) -> Calendar | None:
        if self.epoch_s is None:
            return None
        return Calendar(self.epoch_s, self.zone if self.zone == "UTC" or self.zone in zones() else "UTC")

    @property
    def coloured_by(self) -> str:
        return (self.by or "user") if self.colour == "group" else self.colour

    @property
    def margins(self) -> tuple[int, int]:
        """Left and right, the same in every figure over time, so that their axes line up."""
        return (78, 8) if self.narrow else (104, 20)

    def window(self, result: Result, pixels_each: int = 1) -> Window:
        return self.within(extent(result), pixels_each)

    def within(self, span: tuple[float, float], pixels_each: int = 1) -> Window:
        first, last = map(float, span)
        start = first if self.start is None else max(first, self.start)
        end = last if self.end is None else min(last, self.end)
        if start >= end:
            start, end = first, last
        pixels = (self.width - sum(self.margins)) // pixels_each
        calendar = self.calendar if self.calendar and self.calendar.covers(first, last) else None
        return Window(start, max(end, start + SHORTEST_S), pixels, calendar)

    def nodes(self, result: Result) -> tuple[int, int]:
        end = min(self.end_node, result.inventory.nodes)
        return (self.first_node, end) if self.first_node < end else (0, result.inventory.nodes)


@per_result
def extent(result: Result) -> tuple[float, float]:
    """From the first submission until nothing more happens, and at least a second."""
    submits = result.jobs["submit_s"].to_numpy()
    if not len(submits):
        return 0.0, 1.0
    first = float(submits.min())
    ends = result.schedule.segments["end_s"].to_numpy()
    return first, max(first + 1, float(submits.max()), float(ends.max(initial=0)))
