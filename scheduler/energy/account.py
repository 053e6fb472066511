"""Where a run's energy went."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from scheduler.energy import models
from scheduler.energy.draw import COMPONENTS, GPUS, Blocks, Draw
from scheduler.energy.hardware import Hardware
from scheduler.energy.ranges import Floats, Overlay, cover, ints, sums
from scheduler.model.result import NODES, POWER
from scheduler.model.scenario import Scenario
from scheduler.model.schedule import Schedule

DIGITS = 13  # Of energy figures as reported. The rest is rounding noise, as in 579.9999999999999 W.


@dataclass(frozen=True)
class Account:
    """The total and its three parts are each worked out in their own way, so the audit can compare them."""

    power: pl.DataFrame
    nodes: pl.DataFrame
    jobs_j: Floats
    idle_j: float  # Nodes without a job, on or off, and GPUs that nobody holds.
    enclosures_j: float
    transitions_j: float

    def joules(self, column: str) -> float:
        return float((self.power[column].to_numpy()[:-1] * np.diff(self.power["time_s"].to_numpy())).sum())


def account(scenario: Scenario, schedule: Schedule, hardware: Hardware, times: Floats) -> Account:
    """`times` run from first submission to last end, and hold every change of load or node state."""
    draw = Draw(hardware, schedule, times, fans=scenario.settings.fans)
    length, count = times[-1] - times[0], scenario.inventory.nodes
    enclosures_w = sum(enclosure.group.watts or 0.0 for enclosure in scenario.inventory.enclosures)

    def by_node(blocks: Blocks, values: Floats | float = 1) -> Floats:
        return cover(blocks.first, blocks.end, values * draw.seconds(blocks), count)

    idle_w, idle_gpus_w = hardware.every_node(draw.idle.sum(axis=0)), hardware.every_node(draw.idle[GPUS])
    energy = idle_w * length + sum(by_node(blocks, blocks.extra.sum(axis=0)) for blocks in draw.blocks)
    busy_s, off_s = np.sum([by_node(blocks) for blocks in draw.busy], axis=0), by_node(draw.down)

    segments = schedule.segments.height
    gpus_j, held_idle_j = _gpu_joules(draw)
    segments_j = draw.node_joules(segments) + sums(draw.gpus.segment, gpus_j, segments)
    down_j = (draw.idle[:, draw.down.kind] + draw.down.extra).sum(axis=0) * draw.seconds(draw.down)
    unheld_j = ((idle_w - idle_gpus_w) * (length - busy_s - off_s) + idle_gpus_w * (length - off_s)).sum()
    return Account(
        power=_power(scenario, draw, enclosures_w),
        nodes=pl.DataFrame([energy.clip(0), busy_s, off_s], schema=NODES, orient="col"),
        jobs_j=sums(ints(schedule.segments["job"]), segments_j, len(scenario.workload.jobs)),
        idle_j=max(0.0, float(unheld_j - held_idle_j + down_j[~draw.in_transition].sum())),
        enclosures_j=float(enclosures_w * length),
        transitions_j=float(down_j[draw.in_transition].sum()),
    )


def _gpu_joules(draw: Draw) -> tuple[Floats, float]:
    """Each hold's own load plus its share of the GPU's idle draw, and the total of those shares."""
    gpus = draw.gpus
    steps = Overlay(gpus.gpu, gpus.since, gpus.until)
    held = steps.total(gpus.amount)
    seconds = draw.times[steps.end] - draw.times[steps.first]
    share_s = gpus.amount * steps.gather(np.divide(seconds, held, out=np.zeros(len(held)), where=held > 0))
    idle_j = share_s * draw.hardware.each_card(lambda gpu: gpu.idle_w)[gpus.card]
    return idle_j + gpus.extra_w * draw.seconds(gpus), float(idle_j.sum())


def _power(scenario: Scenario, draw: Draw, enclosures_w: float) -> pl.DataFrame:
    size = len(draw.times)
    columns = {}
    for component, name in enumerate(COMPONENTS):
        watts = np.full(size, draw.hardware.every_node(draw.idle[component]).sum())
        for b in draw.blocks:
            watts += cover(b.since, b.until, b.extra[component] * (b.end - b.first), size)
        # The closing row repeats the last step: what follows the last end is no part of the run.
        watts[-1] = watts[max(size - 2, 0)]
        columns[name] = watts.clip(0)
    columns["enclosures_w"] = np.full(size, enclosures_w, dtype=np.float64)
    total, cooling = np.sum(list(columns.values()), axis=0), scenario.site.cooling
    facility = models.facility_watts(cooling, total) if cooling else np.zeros(size)
    return pl.DataFrame(
        {"time_s": draw.times, "total_w": total, **columns, "facility_w": facility}, schema=POWER
    )
