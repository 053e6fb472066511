"""Builds the built-in policy that a scenario's settings and clusters describe."""

from itertools import chain

from scheduler.engine.cluster import ClusterState
from scheduler.engine.masks import mask_of
from scheduler.engine.policy import Decide
from scheduler.model.errors import InputError
from scheduler.model.scenario import Scenario
from scheduler.model.settings import Settings
from scheduler.model.site import Cluster
from scheduler.policies import conflicts, presets
from scheduler.policies.broker import Broker
from scheduler.policies.commons import Commons
from scheduler.policies.scheduler import Scheduler

# What the engine and the power model do is the same for the whole site.
_SITE_WIDE = ("overrun", "transitions", "fans", "ignore_memory")


def check(scenario: Scenario) -> None:
    """Raises InputError for what cannot be combined."""
    for _, settings, _ in _clusters(scenario):
        conflicts.check(scenario, settings)


def _clusters(scenario: Scenario) -> list[tuple[Cluster, Settings, int]]:
    """Each cluster with its settings and its nodes."""
    inventory, found, taken = scenario.inventory, [], 0
    for cluster in scenario.site.clusters or (Cluster("site"),):
        for member in cluster.members:
            if not inventory.named(member):
                raise InputError(f"cluster {cluster.name} manages {member}, which the site does not have")
        spans = chain.from_iterable(map(inventory.named, cluster.members))
        nodes = mask_of(spans if cluster.members else [(0, inventory.nodes)])
        if nodes & taken:
            raise InputError(f"cluster {cluster.name} manages nodes that another cluster manages too")
        taken |= nodes
        found.append((cluster, _own_settings(scenario.settings, cluster), nodes))
    return found


def _own_settings(settings: Settings, cluster: Cluster) -> Settings:
    if settings.policy != presets.PER_CLUSTER:
        return settings
    preset, base = (
        presets.find(cluster.policy or "easy"),
        Settings(**presets.find(presets.PER_CLUSTER).values),
    )
    if preset.policy:
        raise InputError(
            f"{preset.name} schedules the whole site, not cluster {cluster.name}", field="policy"
        )
    changed = {name: value for name, value in settings if value != getattr(base, name) or name in _SITE_WIDE}
    return Settings(**preset.values | changed)


def assemble(state: ClusterState) -> Decide:
    scenario = state.scenario
    settings, parts = scenario.settings, _clusters(scenario)
    sleeps = any(own.power_down_after is not None for _, own, _ in parts)
    commons = Commons(scenario, sleeps)
    schedulers = [Scheduler(state, own, nodes, cluster.queues, commons) for cluster, own, nodes in parts]
    if len(schedulers) == 1:
        return schedulers[0].decide
    return Broker(settings, scenario.site.broker, schedulers, competing=commons.ends is not None).decide
