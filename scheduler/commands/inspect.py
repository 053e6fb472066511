"""`rackcast inspect`"""

import json
from pathlib import Path

import click

from scheduler.commands.terminal import FILE, Command, say, say_list


@click.command(cls=Command)
@click.argument("file", type=FILE)
@click.option("--json", "as_json", is_flag=True, help="Print the facts as JSON.")
def inspect(file: Path, as_json: bool) -> None:
    """Say what a file holds, and what reading it skipped or assumed."""
    from scheduler import formats

    found = [item.facts() for item in formats.read_paths([file])]
    if as_json:
        # An archive can hold several things; the first stays at the top, where scripts expect it.
        click.echo(json.dumps(found[0] | ({"others": found[1:]} if found[1:] else {}), indent=2))
        return
    for facts in found:
        say(f"{facts.pop('name')}: a {facts.pop('kind')}, in {facts.pop('format')} format")
        notes = facts.pop("notes")
        for name, value in facts.items():
            say(f"  {name:<8} {value:>12,}" if isinstance(value, int) else f"  {name:<8} {value}")
        say_list("Notes", notes)
