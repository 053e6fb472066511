"""A job as a policy sees it."""

from operator import attrgetter
from typing import Literal, NoReturn

from scheduler.engine.clock import NEVER, snap
from scheduler.engine.packing import Placement
from scheduler.engine.resources import MILLI, Layout, Shape
from scheduler.model.workload import Job

Status = Literal["pending", "waiting", "resume", "run", "suspend", "shutdown", "over"]


class Request:
    """Has every field of `Job` (`id`, `user`, `cores`, `gpus`, `priority`...) but its real run time."""

    __slots__ = (
        "blocker",
        "cause",
        "earliest",
        "home",
        "index",
        "kind",
        "left_s",
        "limit_s",
        "millicores",
        "rank",
        "running_since_s",
        "shape",
        "spec",
        "status",
    )

    def __init__(self, index: int, job: Job, layout: Layout) -> None:
        self.spec = job  # For the engine and the built-in policy, which leaves the real run time alone.
        self.shape = None if layout.pooled else layout.shape(job)  # Pooled jobs seldom need one.
        self.index = index
        self.kind = job.kind
        self.millicores = self.shape.total[0] if self.shape else job.tasks[0].count * MILLI
        self.limit_s = snap(job.limit_s or job.work_s)  # A missing limit is estimated as the run time.
        self.left_s = self.limit_s  # Less the work that it has saved by suspending.
        self.running_since_s: float | None = None  # When its latest run began.
        self.rank = 0  # Its place in the order of joining the queue.
        self.status: Status = "pending"
        self.earliest = 0.0  # Its earliest or fixed start.
        self.cause = ""  # The reason for its wait that was last given, and the job named in it.
        self.blocker: Request | None = None
        self.home: Placement | None = None  # Where its saved state lies, once it has been suspended.

    def __repr__(self) -> str:
        return f"<job {self.spec.id}>"

    @property
    def fixed_start(self) -> float:
        return NEVER if self.spec.start_s is None else snap(self.spec.start_s)

    @property
    def deadline(self) -> float:
        return NEVER if self.spec.deadline_s is None else self.spec.deadline_s

    def peak_load(self, gpu_load: float) -> tuple[float, float]:
        """The largest cpu and GPU shares that its phases declare."""
        phases = self.spec.phases
        gpu = max([gpu_load if phase.gpu is None else phase.gpu for phase in phases], default=gpu_load)
        return max([phase.cpu for phase in phases], default=100.0) / 100, gpu / 100

    def shaped(self, layout: Layout) -> Shape:
        self.shape = self.shape or layout.shape(self.spec)
        return self.shape


def _hidden(request: Request) -> NoReturn:
    raise AttributeError("a policy cannot see how long a job really runs; plan with limit_s")


# Properties, because a __getattr__ would slow every other attribute.
for _name in {*Job.__struct_fields__, "work_s", "cores", "memory_mb", "gpus"} - {"limit_s"}:
    _secret = _name in ("run_s", "work_s", "phases")
    setattr(Request, _name, property(_hidden if _secret else attrgetter(f"spec.{_name}")))
