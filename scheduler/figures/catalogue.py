"""Every figure by name, and which of them a result has something to show in."""

from collections.abc import Callable

from scheduler.figures import fairshare, gantt, gpus, power, shares, usage, waits, workflow
from scheduler.figures.memo import per_result
from scheduler.figures.style import Figure
from scheduler.figures.view import View
from scheduler.model.result import Result

Builder = Callable[[Result, View], Figure]


@per_result
def figures(result: Result) -> dict[str, Builder]:
    found: dict[str, Builder] = {}
    if len(result.jobs):
        found["gantt"] = gantt.gantt
    if not result.summary["makespan_s"]:
        return found
    found |= {"power": power.power, "utilisation": usage.utilisation, "queue": usage.queue}
    # With assumed power and assumed air flow, the map would only repeat which nodes are busy.
    if "nodes" not in result.assumed or any(span.node.fans for span in result.inventory.spans):
        found["outlet_temperature"] = power.outlet_temperature
    if usage.holds_gpus(result):
        found |= gpus.run_builders(result)
    if result.summary["energy_j"]:
        found |= {"energy_by_use": shares.energy_by_use, "energy_by_job": shares.energy_by_job}
        if (result.jobs["user"] != "").any():
            found["energy_by_user"] = shares.energy_by_user
    if result.summary["recorded_jobs"]:
        found["recorded_waits"] = waits.recorded_waits
    if len(result.schedule.shares):
        found |= {"account_tree": fairshare.account_tree, "fair_share": fairshare.fair_share}
    if len(result.dependencies):
        found["workflow"] = workflow.workflow
    return found
