"""Every figure by name, and which of them a result has something to show in."""

from collections.abc import Callable

from scheduler.figures import (
    boxes,
    by_group,
    fairshare,
    filtered,
    gantt,
    gpus,
    history,
    power,
    shares,
    usage,
    waits,
    workflow,
)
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
    if by_group.offered(result):
        found |= {
            "group_waits": by_group.group_waits,
            "group_usage": by_group.group_usage,
            "group_outcomes": by_group.group_outcomes,
        }
    if not result.summary["makespan_s"]:
        return found
    found |= {"utilisation": usage.utilisation, "queue": usage.queue}
    if result.summary["max_wait_s"]:
        found["wait_boxes"] = _of_the_filtered(_wait_boxes)
    if result.recorded:
        return found | history.builders(result)
    found["power"] = power.power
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
        found["recorded_waits"] = _of_the_filtered(waits.recorded_waits)
    if len(result.schedule.shares):
        found |= {"account_tree": fairshare.account_tree, "fair_share": fairshare.fair_share}
    if len(result.dependencies):
        found["workflow"] = workflow.workflow
    return found


def _wait_boxes(result: Result, view: View) -> Figure:
    return boxes.wait_boxes([boxes.Sample(result.jobs)], view, view.by or "size")


def _of_the_filtered(build: Builder) -> Builder:
    """For a figure of the waits that count."""
    return lambda result, view: build(filtered.counting(result, view.only), view)
