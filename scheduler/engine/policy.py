"""The one interface between the engine and every policy, built in or your own."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import BaseModel

from scheduler.engine.packing import Placement
from scheduler.engine.request import Request
from scheduler.model.settings import Settings

if TYPE_CHECKING:
    from scheduler.engine.cluster import ClusterState


class Events:
    """What happened at one instant."""

    __slots__ = ("arrived", "ended", "now", "powered", "suspended", "timer")

    def __init__(self, now: float) -> None:
        self.now = now
        self.ended: list[Request] = []
        self.suspended: list[Request] = []  # Their state is saved, and they are in the queue again.
        self.arrived: list[Request] = []  # New in the queue: submitted, and held back by nothing.
        self.powered: list[int] = []  # Nodes that have reached the power state they were sent to.
        self.timer = False


@dataclass(slots=True)
class Start:
    """Start or resume a waiting job: on the lowest-numbered free cores, or on the first of `nodes` to fit."""

    job: Request
    nodes: Iterable[int] | None = None
    pstate: int | None = None  # A rank, 0 being the fastest. The default is the `pstate` setting.
    resume_s: float = 0  # How long a suspended job takes to restore its state.
    shutdown_s: float = 0  # How long it goes on holding its nodes if it uses its whole limit.
    placement: Placement | None = None  # Task by task, in place of `nodes`. Not part of the public surface.


@dataclass(slots=True)
class Reserve:
    """Promise a waiting job its start. The policy is called then, and must keep the promise."""

    job: Request
    start_s: float


@dataclass(slots=True)
class Reject:
    job: Request
    reason: str


@dataclass(slots=True)
class Suspend:
    """Save a running job's work. It holds its nodes for `duration_s` more, then joins the queue."""

    job: Request
    duration_s: float = 0


@dataclass(slots=True)
class Requeue:
    """Take a job off its nodes, losing its work since the last checkpoint. One in shutdown just ends."""

    job: Request
    forced: bool = False  # Its node is lost, so it need not be preemptible.


@dataclass(slots=True)
class Kill:
    """End a running job before its time."""

    job: Request
    reason: str


@dataclass(slots=True)
class Wait:
    """Say why a job waits from now on: one of `CAUSES`, and the job that it would delay, if any."""

    job: Request
    cause: str
    by: Request | None = None


@dataclass(slots=True)
class Record:
    """Write something about a node into the event log."""

    node: int
    text: str


@dataclass(slots=True)
class Copy:
    """Send a job's disk image (transfer) or its saved state (migrate) to nodes."""

    job: Request
    kind: Literal["transfer", "migrate"]
    nodes: Iterable[int]
    duration_s: float


@dataclass(slots=True)
class SetPState:
    """Change the speed of a running job's processors."""

    job: Request
    pstate: int


@dataclass(slots=True)
class SetPower:
    """Send an idle node to one of its power states."""

    node: int
    state: str


@dataclass(slots=True)
class Timer:
    """Call the policy at this time, even if nothing else happens then."""

    time_s: float


Action = (
    Start | Reserve | Reject | Suspend | Requeue | Kill | Wait | Record | Copy | SetPState | SetPower | Timer
)
Plan = Iterable[Action]


class Policy:
    """Subclass this and write `decide`. A pydantic model named `Options` declares your own settings."""

    Options: ClassVar[type[BaseModel] | None] = None

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.options: Any = self.Options(**settings.options) if self.Options else None

    def decide(self, events: Events, queue: Collection[Request], cluster: "ClusterState") -> Plan:
        """The plan for this instant. Each action is carried out as it is yielded, and `cluster` shows it."""
        raise NotImplementedError
