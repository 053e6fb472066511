"""Puts each job in the groups of its partitions, and works out what holds for all jobs of a group."""

from scheduler.engine.clock import ticks
from scheduler.engine.masks import mask_of
from scheduler.engine.packing import nodes_in
from scheduler.engine.request import Request
from scheduler.engine.resources import Vector
from scheduler.engine.shapes import NodeSet
from scheduler.model.slurm.config import Association, Slurm
from scheduler.model.slurm.limits import Limit, limits_of, refusals, tres_of
from scheduler.model.slurm.notation import Tres
from scheduler.model.slurm.options import node_count, options_of
from scheduler.planner.planner import Planner
from scheduler.planner.readiness import Readiness
from scheduler.policies.constraints.closures import Reservations
from scheduler.policies.slurm.fairshare import FairShare, Share
from scheduler.policies.slurm.limits import Limits
from scheduler.policies.slurm.preemption import Preemption
from scheduler.policies.slurm.priority import Priority
from scheduler.policies.slurm.queue import Group, Partition, Tally


class _Member:
    """A user with one account and QOS in one partition."""

    def __init__(self, line: list[Association], share: Share, limits: list[Limit], level: int) -> None:
        self.line, self.share, self.limits, self.level = line, share, limits, level
        self.tallies: list[tuple[Tally, int]] = []


class Groups:
    def __init__(
        self, planner: Planner, config: Slurm, fairshare: FairShare, reservations: Reservations | None
    ) -> None:
        self._planner, self._config, self._reservations = planner, config, reservations
        self._inventory = planner.layout.inventory
        self.fairshare, self.priority = fairshare, Priority(config, self._inventory, fairshare)
        self.limits, self.preemption = Limits(), Preemption(planner, config)
        self._lenient: bool = config.get("over_limit") == "run"
        self._kill_wait = ticks(planner.engine.scenario.settings.kill_wait)
        self.partitions: list[Partition] = []
        self._named: dict[tuple[str, ...], Partition] = {}
        self._members: dict[tuple[object, ...], _Member] = {}
        self._tallies: dict[tuple[object, ...], Tally] = {}
        self._readiness: dict[tuple[NodeSet, Vector], Readiness] = {}
        self._groups: dict[tuple[object, ...], Group] = {}
        self._queues: dict[tuple[str, bool], list[Partition]] = {}
        jobs = planner.engine.scenario.workload.jobs
        for queue, joint in dict.fromkeys([(job.queue, "partitions=" in job.options) for job in jobs]):
            names = self._inventory.partitions_of(queue)
            each = [names] if joint or not names else [(name,) for name in dict.fromkeys(names)]
            self._queues[queue, joint] = [self._named.get(own) or self._partition(own) for own in each]
        self.refusal = ""  # Why the last job was put in none.

    def _partition(self, names: tuple[str, ...]) -> Partition:
        """Several are for a heterogeneous job, which goes by the rules of the first."""
        config, name = self._config, names[0] if names else ""
        spans = [span for span in self._inventory.spans if span.node.serves(names)]
        nodes = mask_of([(span.first, span.end) for span in spans])
        partition = self._named[names] = Partition(name, nodes, config.of_partition(name, "PriorityTier"))
        partition.least_loaded = "cr_lln" in config.get("SelectTypeParameters") or config.of_partition(
            name, "LLN"
        )
        for span in spans:
            node = span.node
            amounts: Tres = {
                "cpu": node.cores,
                "mem": node.memory_mb or 0,
                "node": 1,
                "gres/gpu": node.gpu_count,
            }
            amounts |= {f"gres/gpu:{gpu.model.lower()}": gpu.count for gpu in node.gpus}
            for resource, amount in amounts.items():
                partition.totals[resource] = partition.totals.get(resource, 0) + amount * node.count
        for other in self.partitions:
            if other.domain.nodes & nodes:
                partition.domain.nodes |= other.domain.nodes
                other.domain = partition.domain
        self.partitions.append(partition)
        return partition

    def of(self, job: Request) -> list[Group]:
        """One for each partition in which it could run."""
        spec = job.spec
        found: list[Group] = []
        options, self.refusal = options_of(spec.options), ""
        reserved = (
            self._reservations is not None and self._reservations.own(job, self._planner.now) is not None
        )
        form: tuple[object, ...] = (job.shape, job.left, job.home and job, node_count(spec))
        for constraint in self._planner.constraints:
            form += (constraint.group(job),)
        who = (
            spec.user,
            spec.account,
            spec.qos,
            options.nice,
            options.given.get("cpus"),
            job.carried,
            reserved,
        )
        for partition in self._queues[spec.queue, "partitions=" in spec.options]:
            if job.home is not None and (found or nodes_in(job.home) & ~partition.nodes):
                continue  # It is suspended, and goes on where it was.
            group = self._groups.get(key := (partition, *form, *who))
            if group is None:
                group = self._make(key, job, partition, reserved)
            if group is not None:
                group.form = key[: 1 + len(form)]
                found.append(group)
        return found

    def _make(
        self, key: tuple[object, ...], job: Request, partition: Partition, reserved: bool
    ) -> Group | None:
        config, spec, shape, planner = self._config, job.spec, job.shape, self._planner
        member = self._members.get((spec.user, spec.account, spec.qos, partition)) or self._member(
            job, partition
        )
        held = tres_of(config, spec, partition.name)
        exempt = self._lenient or job.carried or job.has_run
        others, selector = shape.nodes.mask & ~partition.nodes, planner.demands[shape].selector
        if (others or node_count(spec)) and planner.fitting.alone(job, selector, others) is None:
            self.refusal = self.refusal or "it does not fit the nodes of its partition as it asks"
            return None
        for refusal in (
            () if exempt else refusals(config, spec, member.line, partition.name, member.limits, held)
        ):
            self.refusal = self.refusal or refusal
            return None
        group = self._groups[key] = Group(key, job, partition, member.share)
        group.readiness = self._readiness.get((shape.nodes, shape.part))
        if group.readiness is None:
            group.readiness = Readiness(planner.layout, planner.timelines, shape.nodes, shape.part)
            self._readiness[shape.nodes, shape.part] = group.readiness
        most = max([shape.parts_in(kind.capacity) for kind in shape.nodes.kinds])
        group.fewest, group.length = -(-shape.parts // most), max(1, planner.length(job) - self._kill_wait)
        group.qos, group.tallies, group.reserved = spec.qos, member.tallies, reserved
        group.level = (((job.carried << 4) + member.level) << 34) + (reserved << 33) + partition.tier
        group.fewest = node_count(spec) or group.fewest
        group.joint = mask_of(self._inventory.serving(partition.name)) if "partitions=" in spec.options else 0
        group.reserves = not job.carried and "noreserve" not in config.of_qos(spec.qos, "Flags")
        group.billing = float(held["billing"] * config.of_qos(spec.qos, "UsageFactor"))
        self.priority.prepare(group, member.line, held)
        self.limits.prepare(group, member.limits, held, exempt)
        return group

    def _member(self, job: Request, partition: Partition) -> _Member:
        config, spec = self._config, job.spec
        line = self.fairshare.accounts.line(spec.user, spec.account, partition.name)
        limits = limits_of(config, line, partition.name, spec.qos)
        member = _Member(line, self.fairshare.of(line), limits, self.preemption.level(spec.qos))
        counted: dict[str, tuple[object, ...]] = {
            "user_part": (spec.user, partition),
            "part": (partition,),
            "assoc": (member.share,),
            "user": (spec.user,),
        }
        for name, whose in counted.items():
            if most := config.get(f"bf_max_job_{name}"):
                member.tallies.append((self._tallies.setdefault(whose, Tally()), most))
        self._members[spec.user, spec.account, spec.qos, partition] = member
        return member

    def forget(self, group: Group) -> None:
        """It has no job left."""
        del self._groups[group.key]
        self.limits.forget(group)
