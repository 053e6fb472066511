"""Multifactor priority."""

from scheduler.engine.clock import Time, ticks
from scheduler.engine.recorder import Recorder
from scheduler.model.inventory import Inventory
from scheduler.model.slurm.accounts import inherited
from scheduler.model.slurm.config import Association, Slurm
from scheduler.model.slurm.notation import Tres
from scheduler.model.slurm.options import options_of
from scheduler.policies.slurm.fairshare import FairShare
from scheduler.policies.slurm.queue import HIGHEST, Entry, Group


class Priority:
    def __init__(self, config: Slurm, inventory: Inventory, fairshare: FairShare) -> None:
        self._config, self._inventory, self._fairshare = config, inventory, fairshare
        self.multifactor: bool = config.get("PriorityType") == "priority/multifactor"
        names = ("Age", "Fairshare", "JobSize", "Partition", "QOS", "Assoc")
        self._weights = {
            name: float(config.get(f"PriorityWeight{name}") * self.multifactor) for name in names
        }
        self._age, self._share = self._weights["Age"], self._weights["Fairshare"]
        self._tres: Tres = config.get("PriorityWeightTRES") if self.multifactor else {}
        self._max_age = float(ticks(config.get("PriorityMaxAge") or 0))
        self._flags: frozenset[str] = config.get("PriorityFlags")
        self._rises = "incr_only" in self._flags
        self.from_submission = "accrue_always" in self._flags
        self.changes = bool(self._age or self._share)
        self._weighted = any(self._weights.values()) or bool(self._tres)
        partitions = inventory.partitions | config.partitions.keys()
        self._largest: dict[str, int] = {
            "part": max([config.of_partition(name, "PriorityJobFactor") for name in partitions], default=1),
            "qos": max([config.of_qos(name, "Priority") for name in config.qos], default=0),
            "assoc": max([each.get("Priority") or 0 for each in config.associations], default=0),
        }

    def _raw(self, factor: str) -> bool:
        return "no_normal_all" in self._flags or f"no_normal_{factor}" in self._flags

    def _normal(self, factor: str, amount: int) -> float:
        return float(amount) if self._raw(factor) else amount / (self._largest[factor] or 1)

    def prepare(self, group: Group, line: list[Association], held: Tres) -> None:
        """Work out the factors that do not change while its jobs wait."""
        config, weights, totals = self._config, self._weights, group.partition.totals
        options = options_of(group.job.spec.options)
        nice = float(-options.nice) if self.multifactor else 0.0
        group.factors = [0.0, 0.0, 0.0, 0.0, 0.0, nice]
        if self._weighted:
            asked = held | {"cpu": options.number("cpus") or held["cpu"]}
            cpus = asked["cpu"] / self._inventory.cores
            if "small_relative_to_time" in self._flags:
                size = cpus / max(1.0, group.job.limit_s / 60)
            else:
                size = (asked["node"] / self._inventory.nodes + cpus) / 2
            size = min(1.0, size)
            tres = 0.0
            for name, weight in self._tres.items():
                tres += weight * asked.get(name, 0) / (1 if self._raw("tres") else totals.get(name) or 1e300)
            group.factors[:5] = [
                weights["JobSize"] * (1 - size if config.get("PriorityFavorSmall") else size),
                weights["Partition"]
                * self._normal("part", config.of_partition(group.partition.name, "PriorityJobFactor")),
                weights["QOS"] * self._normal("qos", config.of_qos(group.qos, "Priority")),
                weights["Assoc"] * self._normal("assoc", inherited(line, "Priority") or 0),
                tres,
            ]
        group.fixed = sum(group.factors, 0.0)

    def rank(self, entry: Entry, now: Time) -> None:
        group = entry.group
        if self._age and entry.accrues < now:
            waited = float(now - entry.accrues)
            entry.age = self._age if waited >= self._max_age else self._age * waited / self._max_age
        if self._share:
            entry.fairshare = self._share * self._fairshare.factor(group.share)
        priority = max(1, min(HIGHEST, int(group.fixed + entry.age + entry.fairshare + 1e-9)))
        if priority > entry.priority or (priority < entry.priority and not self._rises):
            entry.rank(priority)

    def record(self, entry: Entry, recorder: Recorder) -> None:
        """As the job first starts."""
        if self._weighted or entry.group.fixed:
            recorder.priorities.add(
                [entry.job.index, entry.priority, entry.age, entry.fairshare, *entry.group.factors]
            )
