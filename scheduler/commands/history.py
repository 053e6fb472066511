"""`rackcast history`"""

from pathlib import Path

import click

from scheduler.commands.options import columns_option, read_inputs
from scheduler.commands.terminal import Command, path, say, say_headlines, say_list, spare
from scheduler.model.errors import InputError
from scheduler.model.units import duration

FILES = ("jobs.csv", "segments.csv", "summary.json", "jobs.parquet", "usage.parquet")
KEYS = ("account", "user", "partition", "qos", "size", "gpu_model")
MOST_SHOWN = 10


@click.command(cls=Command)
@click.argument("inputs", metavar="LOG...", nargs=-1, required=True, type=path)
@click.option("--site", type=path, help="The cluster's nodes. Default: an estimate from the log.")
@click.option("--by", type=click.Choice(KEYS, case_sensitive=False), help="Default: account, else user.")
@click.option(
    "--out", metavar="DIR", type=path, help="Write groups.csv, jobs.csv, summary.json and more here."
)
@columns_option
def history(
    inputs: tuple[Path, ...], site: Path | None, by: str | None, out: Path | None, columns: tuple[str, ...]
) -> None:
    """Say what a log records, with no simulation."""
    from scheduler.analysis import export, groups
    from scheduler.analysis.findings import findings
    from scheduler.analysis.headlines import headlines
    from scheduler.history import result as recorded

    given = read_inputs(inputs, site, columns, telemetry=True)
    assert given.workload
    try:
        result = recorded.history(given.whole_logs or given.workload, given.site, given.telemetry)
    except InputError as error:
        raise error.at(str(inputs[0])) from None
    by = by or groups.usual(groups.offered(result))
    table = groups.by_group(result, by)
    if out:
        spare([*inputs, site], [out / name for name in (*FILES, "groups.csv")])
        out.mkdir(parents=True, exist_ok=True)
        (out / "groups.csv").write_bytes(export.csv(table))
        for name in FILES:
            with (out / name).open("wb") as file:
                file.writelines(export.FILES[name](result))
    for finding in findings(result):
        say(finding.sentence)
    say("")
    say_headlines(headlines(result))
    say(f"\n  {groups.KEYS[by]:<24}{'Jobs':>10}{'Failed':>10}{'Core-hours':>14}{'Mean wait':>16}")
    for row in table.head(MOST_SHOWN).iter_rows(named=True):
        name, wait = groups.label(by, row["group"]), row["mean_wait_s"]
        counts = f"{row['jobs']:>10,}{row['failed']:>10,}{row['core_hours']:>14,.0f}"
        say(f"  {name:<24}{counts}{'' if wait is None else duration(wait):>16}")
    if len(table) > MOST_SHOWN:
        say(f"  and {len(table) - MOST_SHOWN:,} more")
    if out:
        say(f"\nFiles are in {out}.")
    say_list("Notes", result.notes)
    say_list("The import report, which describes the jobs as a simulation takes them", given.notes)
