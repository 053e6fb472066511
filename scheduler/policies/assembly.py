"""Builds the built-in policy that a scenario's settings and clusters describe."""

from itertools import chain

from scheduler.engine.cluster import ClusterState
from scheduler.engine.masks import mask_of
from scheduler.engine.policy import Policy
from scheduler.model.errors import InputError
from scheduler.model.scenario import Scenario
from scheduler.model.settings import Settings
from scheduler.model.site import Cluster
from scheduler.policies import presets
from scheduler.policies.broker import Broker
from scheduler.policies.cap import Cap, headroom
from scheduler.policies.images import Repository
from scheduler.policies.scheduler import Scheduler
from scheduler.policies.shifting import Shifting

# What the engine and the power model do is the same for the whole site.
_SITE_WIDE = ("overrun", "transitions", "fans", "ignore_memory")


def clusters(scenario: Scenario) -> list[tuple[Cluster, Settings, int]]:
    """Each cluster with its settings and its nodes. Raises InputError for what cannot be combined."""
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
    for _, settings, _ in found:
        _check(scenario, settings)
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


def _check(scenario: Scenario, settings: Settings) -> None:
    if settings.placement == "draw" and not (settings.backfill == "greedy" and settings.one_node):
        raise InputError("drawing one node needs backfill=greedy and one_node; try random", field="placement")
    if settings.placement == "draw" and settings.power_cap:
        raise InputError(
            "drawing one node cannot be combined with a power cap; try random", field="placement"
        )
    if settings.sleep_state == "ON":
        raise InputError("the sleep state cannot be ON", field="sleep_state")
    if settings.shift != "off":
        Shifting(scenario)
    if settings.power_cap is not None:
        headroom(scenario, settings.power_cap, sleeps=settings.power_down_after is not None)
    jobs = scenario.workload.jobs
    if settings.overrun == "allow" and (
        settings.suspension != "none" or any(job.kind != "best-effort" for job in jobs)
    ):
        for job in jobs:
            if job.limit_s is not None and job.work_s > job.limit_s:
                raise InputError(
                    f"job {job.id} runs past its limit, which would break reservations, deadlines and "
                    "suspensions; set overrun=kill",
                    field="overrun",
                )


def assemble(state: ClusterState) -> Policy:
    scenario = state.scenario
    settings, parts = scenario.settings, clusters(scenario)
    sleeps = any(own.power_down_after is not None for _, own, _ in parts)
    cap = None if settings.power_cap is None else Cap(scenario, settings.power_cap, sleeps)
    repository = None if settings.transfer == "none" else Repository(settings)
    schedulers = [
        Scheduler(state, own, nodes, cluster.queues, repository, cap) for cluster, own, nodes in parts
    ]
    return Broker(settings, scenario.site.broker, schedulers) if len(schedulers) > 1 else schedulers[0]
