"""`rackcast explain`"""

from typing import TYPE_CHECKING, Any

import click

from scheduler.commands.options import read_run, run_options
from scheduler.commands.terminal import Command, progress_bar, say, say_list
from scheduler.model import units
from scheduler.model.causes import TITLES
from scheduler.model.errors import InputError

if TYPE_CHECKING:
    from scheduler.model.result import Result


@click.command(cls=Command)
@run_options
@click.option("--job", metavar="ID", help="The job to explain. Default: total the causes over all jobs.")
def explain(job: str | None, **options: Any) -> None:
    """Run a workload, and say why its jobs waited."""
    from scheduler import simulation

    arguments, notes = read_run(**options)
    ids = [each.id for each in arguments["workload"].jobs]
    if job is not None and job not in ids:
        raise InputError(
            f"the workload has no job {job}" + "".join(f"; its first is {first}" for first in ids[:1])
        )
    with progress_bar("Simulating") as progress:
        result = simulation.simulate(**arguments, progress=progress)
    if job is None:
        _all_jobs(result)
    elif (row := result.jobs["job_id"].index_of(job)) is None:
        say(f"Job {job} is not in this run. Its notes say which jobs were left out or joined.")
    else:
        _one_job(result, row)
    say_list("Notes", notes)


def _all_jobs(result: "Result") -> None:
    from scheduler.analysis import waiting

    shares = waiting.totals(result)
    if not (found := waiting.bottleneck(result, shares)):
        say("No job waited.")
        return
    say(found.sentence + f" {found.what_if}." * bool(found.what_if) + "\n")
    for row in shares.iter_rows(named=True):
        jobs = units.counted(row["jobs"])
        time = units.duration(row["seconds"])
        say(f"  {row['share']:>6.1%}  {time:>14}  {jobs:>14}  {TITLES[row['cause']]}")


def _one_job(result: "Result", row: int) -> None:
    from scheduler.analysis import waiting

    job = result.jobs.row(row, named=True)
    if job["wait_s"] is None:
        say(f"Job {job['job_id']} was {job['state']}: {job['reason']}.")
        return
    say(f"Job {job['job_id']} waited {units.duration(job['wait_s'])}.")
    for part in waiting.explain(result, row):
        ids = result.jobs["job_id"].gather(part.in_the_way[:5]).to_list() + ["..."] * (
            len(part.in_the_way) > 5
        )
        blockers = f" (in the way: {', '.join(ids)})" * bool(ids)
        length = units.duration(part.end_s - part.start_s)
        say(f"  from {part.start_s:>12,.15g} s  {length:>12}  {part.title}{blockers}")
    if factors := waiting.priority(result, row):
        parts = ", ".join(f"{name} {value:,}" for name, value in factors.items() if name != "priority")
        say(f"Its priority as it started was {factors['priority']:,}: {parts}.")
