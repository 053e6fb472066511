"""A job's place in the plan."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from scheduler.engine.packing import Placement
from scheduler.engine.request import Request
from scheduler.engine.resources import CORES, GPUS

Ending = Literal["limit", "suspend", "requeue"]


@dataclass(eq=False, slots=True)
class Transfer:
    """The repository sends an image. With multicast, several jobs can share one."""

    start: float
    end: float
    owner: Request
    users: dict[Request, int] = field(default_factory=dict)  # The nodes that each needs it on.
    begun: bool = False


class Slot:
    """Holds resources from `start` to `end`: any resume, then the run, then a shutdown or a suspension."""

    def __init__(
        self, job: Request, start: float, run_end: float, end: float, left_s: float, pstate: int
    ) -> None:
        self.job = job
        self.start = self.run_start = start
        self.run_end = run_end
        self.end = end
        self.left_s = left_s  # Of the job's limit, as the run starts.
        self.pstate = pstate
        self.placement: Placement | None = None  # None where cores are only counted.
        self.nodes = 0
        self.filled = 0  # The nodes on which it leaves no core free.
        self.gpus_filled = 0  # Those on which it leaves no core, or no GPU, free.
        self.microwatts = 0
        self.ending: Ending = "limit"
        self.home: Placement | None = None  # Where it resumes from.
        self.move_s: float | None = None  # How long it migrates for, just before its start.
        self.transfer: Transfer | None = None
        self.needing = 0  # The nodes that the transfer is for.
        self.booked = 0  # Its place in the order of planning; 0 while it is not in the plan.
        self.moving = False
        self.begun = False

    def on(self, placement: Placement) -> "Slot":
        """Put it on these nodes."""
        self.placement = placement
        self.nodes = self.filled = self.gpus_filled = 0
        for share in placement:
            nodes = share.nodes
            self.nodes |= nodes
            if share.fills(CORES):
                self.filled |= nodes
            if share.fills(CORES) or share.fills(GPUS):
                self.gpus_filled |= nodes
        return self

    def until(self, run_end: float, end: float, ending: Ending) -> "Slot":
        """A copy that ends otherwise."""
        slot = Slot(self.job, self.start, run_end, end, self.left_s, self.pstate)
        slot.run_start, slot.ending, slot.microwatts = self.run_start, ending, self.microwatts
        slot.home, slot.move_s, slot.moving = self.home, self.move_s, self.moving
        slot.transfer, slot.needing, slot.begun = self.transfer, self.needing, self.begun
        return slot.on(self.placement) if self.placement else slot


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
