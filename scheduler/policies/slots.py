"""A job's place in the plan."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from scheduler.engine.packing import Placement
from scheduler.engine.request import Request


@dataclass(eq=False, slots=True)
class Transfer:
    """The repository sends an image. With multicast, several jobs can share one."""

    start: float
    end: float
    owner: Request
    users: dict[Request, int] = field(default_factory=dict)  # The nodes that each needs it on.
    begun: bool = False


@dataclass(eq=False, slots=True)
class Slot:
    """Holds resources from `start` to `end`: any resume, then the run, then a shutdown or a suspension."""

    job: Request
    start: float
    run_start: float
    run_end: float
    end: float
    left_s: float  # Of the job's limit, as the run starts.
    pstate: int
    placement: Placement | None = None  # None where cores are only counted.
    nodes: int = 0
    filled: int = 0  # The nodes on which it leaves no core free.
    gpus_filled: int = 0  # Those on which it leaves no core, or no GPU, free.
    microwatts: int = 0
    ending: Literal["limit", "suspend", "requeue"] = "limit"
    home: Placement | None = None  # Where it resumes from.
    move_s: float | None = None  # How long it migrates for, just before its start.
    transfer: Transfer | None = None
    needing: int = 0  # The nodes that the transfer is for.
    booked: int = 0  # Its place in the order of planning; 0 while it is not in the plan.
    moving: bool = False
    begun: bool = False


class Rest(NamedTuple):
    """What is left of a job, and where its saved state lies."""

    left_s: float
    home: Placement | None


class Ask(NamedTuple):
    """What kind of slot will do. By default, an unbroken one for all that is left of the job."""

    after: float = 0
    rest: Rest | None = None
    cut: bool = False  # It may end in a suspension.
    again: bool = False  # The job had a slot, so its resume does not count toward the threshold.
