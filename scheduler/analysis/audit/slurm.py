"""Slurm's limits and reservations hold."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from scheduler.analysis.audit.evidence import SLACK, Evidence
from scheduler.analysis.tables import already_running
from scheduler.energy.ranges import Flags, ints
from scheduler.model.slurm.accounts import Accounts
from scheduler.model.slurm.closures import closures_of, is_welcome
from scheduler.model.slurm.config import Slurm
from scheduler.model.slurm.limits import Limit, limits_of, tres_of
from scheduler.model.slurm.options import options_of


def _queued(case: Evidence) -> Flags:
    """The runs that Slurm's schedulers started."""
    asked = case.asked
    promised = asked.immediate | (asked.start_s >= 0) | (asked.deadline_s >= 0)
    return np.asarray(case.runs & (case.end > case.start) & ~promised[case.job])


def limits(case: Evidence) -> Iterator[str]:
    """Those on what is held at once, but for nodes. A job that names several partitions is not counted."""
    config, inventory = case.scenario.site.slurm or Slurm(), case.scenario.inventory
    if not config.enforces_limits:
        return
    accounts, queued, carried = Accounts(config), _queued(case), already_running(case)[case.job]
    known: dict[tuple[str, ...], list[Limit]] = {}
    amounts: dict[tuple[int, str], dict[str, float]] = {}
    totals: dict[Limit, list[tuple[int, float, bool]]] = defaultdict(list)
    for run in np.flatnonzero(queued | (carried & case.runs)).tolist():
        job = case.jobs[case.job[run]]
        if (who := (job.user, job.account, job.queue, job.qos)) not in known:
            partition, *others = inventory.partitions_of(job.queue) or ("",)
            own = limits_of(config, accounts.line(job.user, job.account, partition), partition, job.qos)
            known[who] = [
                each for each in own if each.kind == "held" and each.resource != "node" and not others
            ]
        for limit in known[who]:
            if (key := (id(job.tasks), job.queue)) not in amounts:
                amounts[key] = tres_of(config, job, job.queue)
            if amount := amounts[key].get(limit.resource, 0):
                bound = limit.binds and queued[run] and amount <= limit.most
                totals[limit._replace(binds=True)].append((run, amount, bound))
    for limit, rows in totals.items():
        runs, held, bound = map(np.array, zip(*rows, strict=True))
        # Of one instant, ends come first, and then starts in their order.
        order = np.lexsort((np.append(runs * 0 - 1, runs), np.append(case.end[runs], case.start[runs])))
        over = np.append(-held, held)[order].cumsum() > limit.most * (1 + 1e-9) + 10 * SLACK
        guilty = order[over & np.append(bound & False, bound)[order]] - len(runs)
        yield from case.blame(runs[guilty], f"passes {limit.parameter} of {limit.owner}")


def reservations(case: Evidence) -> Iterator[str]:
    holds, queued = case.schedule.holds, _queued(case)
    closures = closures_of(case.scenario)
    named = {each.reservation.name for each in closures if each.reservation}
    for closure in closures:
        there = np.zeros(len(case.job), dtype=bool)
        for first, end in closure.nodes:
            there[ints(holds.filter(pl.col("first_node") < end, pl.col("end_node") > first)["segment"])] = (
                True
            )
        opens, closes = np.array([*closure.windows, (np.inf, np.inf)]).T
        # The first window that closes after each start. A running job may stay on a drained node.
        begins = opens[np.searchsorted(closes, case.start + case.tick)]
        if closure.reservation is None:
            yield from case.blame(
                queued & there & (begins < case.start - case.tick), "starts on a node that is down"
            )
            continue
        until = np.fmin(case.end, case.start + case.asked.limit_s[case.job])
        for run in np.flatnonzero(queued & there & (begins < until - case.tick)):
            job = case.jobs[case.job[run]]
            # A job that is in a reservation of its own goes before one that overlaps it.
            if not is_welcome(job, closure.reservation) and named.isdisjoint(
                options_of(job.options).reservations
            ):
                yield from case.blame(np.array([run]), "intrudes on a reservation")
