"""The limits that an operator sets hold."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from scheduler.analysis.audit.evidence import SLACK, Evidence
from scheduler.energy.ranges import ints
from scheduler.model import rules

DAY = 86_400


def users(case: Evidence) -> Iterator[str]:
    settings, asked = case.settings, case.asked
    limits = {
        "jobs": settings.user_max_jobs,
        "cores": settings.user_max_cores,
        "GPUs": settings.user_max_gpus,
    }
    if not any(limits.values()):
        return
    held = case.holding & (case.end > case.start)
    job = case.job[held]
    amounts = {
        "jobs": np.ones(len(case.jobs)),
        "cores": asked.total(asked.cores),
        "GPUs": asked.total(asked.gpus),
    }
    user = pl.Series([each.user for each in case.jobs]).gather(np.tile(job, 2))
    for name, limit in limits.items():
        change = np.concatenate([-amounts[name][job], amounts[name][job]])
        steps = pl.DataFrame(
            {"user": user, "time": np.append(case.end[held], case.start[held]), "change": change}
        )
        over = pl.col("change").cum_sum().over("user") > (limit or np.inf) + SLACK
        for who, time, _ in (
            steps.sort("time", "change").filter(over, pl.col("user") != "").head(1).iter_rows()
        ):
            yield f"user {who} has more than {limit} {name} at {time:.15g} s"


def standing(case: Evidence) -> Iterator[str]:
    holds, epoch = case.schedule.holds, case.scenario.workload.epoch_s
    # Seconds since a Monday's midnight. Unix time began on a Thursday.
    start, end = (time + (0 if epoch is None else epoch + 3 * DAY) for time in (case.start, case.end))
    for rule in rules.standing(case.settings.standing_reservations):
        there = np.zeros(len(case.job), dtype=bool)
        for first, stop in rules.nodes(case.scenario.inventory, rule.nodes, "standing_reservations"):
            there[ints(holds.filter(pl.col("first_node") < stop, pl.col("end_node") > first)["segment"])] = (
                True
            )
        welcome = [any(getattr(job, kind) == name for kind, name in rule.open_to) for job in case.jobs]
        there &= case.holding & ~np.array(welcome, dtype=bool)[case.job]
        for day in rule.days:
            opens = day * DAY + rule.start_s
            # The first of this day's windows that closes after the segment starts.
            opens += np.ceil((start + case.tick - opens - rule.length_s) / (7 * DAY)) * 7 * DAY
            yield from case.blame(there & (opens < end - case.tick), "intrudes on a standing reservation")
