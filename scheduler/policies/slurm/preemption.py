"""Which running jobs give way to a waiting one."""

from scheduler.engine.clock import NEVER, Time, ticks
from scheduler.engine.masks import span
from scheduler.engine.request import Request
from scheduler.model.slurm.config import Slurm
from scheduler.model.slurm.options import options_of
from scheduler.planner.allocation import Allocation
from scheduler.planner.planner import Planner
from scheduler.policies.slurm.queue import Group, Partition


class Victim:
    """A running job that may be preempted."""

    def __init__(
        self, allocation: Allocation, group: Group, mode: str, rank: int, exempt: Time, grace: Time
    ) -> None:
        self.job, self.group, self.mode, self.grace = allocation.job, group, mode, grace
        self.exempt = allocation.start + exempt  # Until then it is left alone.
        self.key = (rank, allocation.nodes.bit_count(), allocation.job.index)
        self.since = allocation.run_start
        self.doomed = False


def _key(victim: Victim) -> tuple[int, int, int]:
    return victim.key


class Preemption:
    def __init__(self, planner: Planner, config: Slurm) -> None:
        self._planner, self._config = planner, config
        kind = "" if "off" in config.get("PreemptMode") else config.get("PreemptType")
        self._by_qos = kind == "preempt/qos"
        self._on = self._by_qos or kind == "preempt/partition_prio"
        self._running: dict[tuple[Partition, str], dict[Request, Victim]] = {}  # By partition and QOS.
        self.retry: Time = NEVER  # When a job that was exempt no longer is.

    def level(self, qos: str, above: tuple[str, ...] = ()) -> int:
        """Higher for a QOS than for any that it may preempt."""
        above += (qos,)
        listed = self._config.of_qos(qos, "Preempt") if self._by_qos and len(above) < 8 else ()
        return max([1 + self.level(name, above) for name in listed if name not in above], default=0)

    def started(self, allocation: Allocation, group: Group) -> None:
        job, config, partition = allocation.job, self._config, group.partition
        if not self._on or job.unbroken:
            return
        own = (
            config.of_qos(group.qos, "PreemptMode")
            if self._by_qos
            else config.of_partition(partition.name, "PreemptMode")
        )
        modes = own - {"cluster", "gang"} or config.get("PreemptMode")
        given = options_of(job.spec.options).given
        requeues = "requeue" in given or (config.get("JobRequeue") and "no-requeue" not in given)
        mode = "suspend" if "suspend" in modes else "requeue" if "requeue" in modes and requeues else "cancel"
        if modes & {"suspend", "requeue", "cancel"}:
            rank = config.of_qos(group.qos, "Priority") if self._by_qos else partition.tier
            grace = (
                config.of_qos(group.qos, "GraceTime")
                if self._by_qos
                else config.of_partition(partition.name, "GraceTime")
            )
            exempt = config.of_qos(group.qos, "PreemptExemptTime") or config.get("PreemptExemptTime")
            times = (0, 0) if mode == "suspend" else (ticks(exempt or 0), ticks(grace or 0))
            self._running.setdefault((partition, group.qos), {})[job] = Victim(
                allocation, group, mode, rank, *times
            )

    def stopped(self, job: Request, group: Group) -> None:
        if self._on:
            self._running.get((group.partition, group.qos), {}).pop(job, None)

    def _prey(self, group: Group) -> list[dict[Request, Victim]]:
        listed: tuple[str, ...] = self._config.of_qos(group.qos, "Preempt") if self._by_qos else ()
        return [
            jobs
            for (partition, qos), jobs in self._running.items()
            if jobs
            and (qos in listed if self._by_qos else partition.tier < group.partition.tier)
            and partition.nodes & group.nodes
        ]

    def possible(self, group: Group) -> bool:
        return self._on and bool(self._prey(group))

    def victims(self, group: Group, nodes: int) -> list[Victim]:
        """The lowest and smallest jobs without which one of the group fits on these nodes."""
        planner, candidates = self._planner, []
        for jobs in self._prey(group):
            for job, victim in jobs.items():
                if job.status == "run" and not victim.doomed and planner.allocations[job][0].nodes & nodes:
                    if victim.exempt <= planner.now:
                        candidates.append(victim)
                    else:
                        self.retry = min(self.retry, victim.exempt)
        if not candidates:
            return []
        candidates.sort(key=_key)
        room = _Room(planner, group, nodes)
        for taken, victim in enumerate(candidates, 1):
            if room.change(victim, 1):
                needed = []
                for each in reversed(candidates[:taken]):
                    if not room.change(each, -1):
                        room.change(each, 1)
                        needed.append(each)
                return needed if self._frees(group, nodes, needed) else []
        return []

    def _frees(self, group: Group, nodes: int, victims: list[Victim]) -> bool:
        """Would the planner agree? It knows of more than room for the job's parts."""
        planner = self._planner
        allocations = [planner.allocations[victim.job][0] for victim in victims]
        query = planner.query(group.job)
        query.avoid = group.shape.nodes.mask & ~nodes
        for allocation in allocations:
            planner.lift(allocation)
        with planner.trial():
            found = planner.fits_now(query)
        for allocation in allocations:
            planner.restore(allocation)
        return found is not None


class _Room:
    """How many of a shape's parts some nodes could take, as running jobs are thought away."""

    def __init__(self, planner: Planner, group: Group, nodes: int) -> None:
        self._planner, self._shape, self._nodes = planner, group.shape, nodes
        self._rooms: dict[int, int] = {}
        shape, now = group.shape, planner.now
        offers = planner.timelines.offers(shape.nodes.zones, shape.part, now, now + 1, ~nodes, False)
        self._parts = sum([(offer.end - offer.first) * shape.parts_in(offer.free) for offer in offers])

    def change(self, victim: Victim, sign: int) -> bool:
        """Think a job away (1) or back (-1). Returns whether there is room then."""
        planner, shape = self._planner, self._shape
        for share in planner.allocations[victim.job][0].placement or ():
            for node in range(share.first, share.end):
                if self._nodes & span(node, node + 1):
                    before = (
                        self._rooms.get(node) or planner.timelines.blocks(share.zone, node, node + 1)[0].idle
                    )
                    after = self._rooms[node] = before + sign * share.held
                    self._parts += shape.parts_in(after) - shape.parts_in(before)
        return self._parts >= shape.parts
