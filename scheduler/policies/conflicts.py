"""Refuses, before a run and with the reason, settings that cannot be combined or do not suit the inputs."""

from scheduler.model.errors import InputError
from scheduler.model.scenario import Scenario
from scheduler.model.settings import Settings
from scheduler.policies import triggers
from scheduler.policies.cap import headroom
from scheduler.policies.closures import Closures
from scheduler.policies.outages import Outages
from scheduler.policies.shifting import Shifting


def check(scenario: Scenario, settings: Settings) -> None:
    jobs = scenario.workload.jobs
    draws, sleeps = settings.placement == "draw", settings.power_down_after is not None
    suspends = settings.suspension != "none"
    failures = "outages" if settings.outages else "node_mtbf" if settings.node_mtbf else ""
    evictions = failures or ("triggers" if "requeue" in settings.triggers.lower() else "")
    conflicts = [
        (
            draws and not (settings.backfill == "greedy" and settings.one_node),
            "placement",
            "drawing one node needs backfill=greedy and one_node; try random",
        ),
        (draws and settings.power_cap, "placement", "drawing one node does not work under a cap; try random"),
        (settings.sleep_state == "ON", "sleep_state", "the sleep state cannot be ON"),
        (failures and sleeps, failures, "a node cannot yet fail while powered down: unset power_down_after"),
        (
            evictions and suspends,
            evictions,
            "the fate of a saved state on a lost node is not simulated: set suspension=none",
        ),
        (
            evictions and any(job.deadline_s is not None for job in jobs),
            evictions,
            "deadlines cannot be promised on nodes that may be lost",
        ),
        (
            settings.standing_reservations and suspends,
            "standing_reservations",
            "jobs are not suspended around standing reservations: set suspension=none",
        ),
        (
            settings.fairshare_targets and settings.order != "weighted",
            "fairshare_targets",
            "fair share needs order=weighted, as in the moab preset",
        ),
    ]
    for clash, field, cause in conflicts:
        if clash:
            raise InputError(cause, field=field)
    promises = suspends or settings.standing_reservations or any(job.kind != "best-effort" for job in jobs)
    if settings.overrun == "allow" and promises:
        for job in jobs:
            if job.limit_s is not None and job.work_s > job.limit_s:
                raise InputError(
                    f"job {job.id} runs past its limit, which would break reservations, deadlines and "
                    "suspensions; set overrun=kill",
                    field="overrun",
                )
    # These refuse what they cannot use as they are made.
    Closures(scenario)
    triggers.check(scenario)
    if failures:
        Outages(scenario, 0)
    if settings.shift != "off":
        Shifting(scenario)
    if settings.power_cap is not None:
        headroom(scenario, settings.power_cap, sleeps)
