"""The limits that an operator sets hold."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from scheduler.analysis.audit.evidence import SLACK, Evidence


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
