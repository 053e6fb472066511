"""`rackcast simulate`"""

from pathlib import Path
from typing import Any

import click

from scheduler.commands.options import read_run, run_options
from scheduler.commands.terminal import FILE, Command, progress_bar, say, say_list


@click.command(cls=Command)
@run_options
@click.option("--out", metavar="DIR", type=FILE, help="Write jobs.csv, segments.csv and summary.json here.")
def simulate(out: Path | None, **options: Any) -> None:
    """Run a workload on a site, and print what happened."""
    from scheduler import simulation
    from scheduler.analysis import export
    from scheduler.analysis.headlines import headlines

    arguments, notes = read_run(**options)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    with progress_bar("Simulating") as progress:
        result = simulation.simulate(**arguments, progress=progress)
    if out:
        (out / "jobs.csv").write_bytes(export.jobs_csv(result))
        (out / "segments.csv").write_bytes(export.segments_csv(result))
        (out / "summary.json").write_bytes(export.summary_json(result))
    site = result.site
    size = f"{site.nodes:,} nodes, {site.cores:,} cores" + f", {site.gpus:,} GPUs" * bool(site.gpus)
    say(f"Policy {result.settings.policy} on {size}\n")
    lines = headlines(result)
    label, value = (max(len(line[at]) for line in lines) for at in (0, 1))
    for line in lines:
        say(f"  {line.label:<{label}}  {line.value:>{value}}  {line.sentence}")
    say(f"\nThe audit passed all {len(result.audit)} checks." + f" Files are in {out}." * bool(out))
    say_list("Notes", [*notes, *result.notes])
