"""`rackcast inspect`"""

import json
from pathlib import Path

import click

from scheduler.commands.options import columns_option
from scheduler.commands.terminal import Command, path, say, say_list


@click.command(cls=Command)
@click.argument("file", type=path)
@click.option("--json", "as_json", is_flag=True, help="Print the facts as JSON.")
@columns_option
def inspect(file: Path, as_json: bool, columns: tuple[str, ...]) -> None:
    """Say what a file holds, and what reading it skipped or assumed."""
    from scheduler import formats

    found = [item.facts() for item in formats.read_paths([file], columns)]
    if as_json:
        # An archive can hold several things; the first stays at the top, where scripts expect it.
        click.echo(json.dumps(found[0] | ({"others": found[1:]} if found[1:] else {}), indent=2))
        return
    for facts in found:
        say(f"{facts.pop('name')}: {facts.pop('kind')}, in {facts.pop('format')} format")
        notes = facts.pop("notes")
        for name, value in facts.items():
            say(f"  {name:<8} {value:>12,}" if isinstance(value, int) else f"  {name:<8} {value}")
        say_list("Notes", notes)
