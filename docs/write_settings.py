"""Writes settings.md from the settings' declarations. Run it after changing one."""

from itertools import groupby
from pathlib import Path
from typing import Literal, get_args, get_origin

from scheduler.model.settings import Settings
from scheduler.model.slurm.parameters import PARAMETERS

PAGE = Path(__file__).with_name("settings.md")
INTRODUCTION = """# Settings

Change them on the run form, with `--set NAME=VALUE`, or with `settings={...}` in Python. A run starts
from its [preset](policies.md#presets), then takes what the input names (a Haizea `.conf`), then your
changes. If you choose another preset than the input's, its backfilling and placement are that preset's.
The defaults below are the `easy` preset. Times can be typed as `5400`, `90m` or `1:30:00`; an empty value
unsets.
"""
SLURM = """## Slurm's parameters

[The policy `slurm`](slurm.md) takes these from the site's files, and a what-if changes them. Values are
typed as for Slurm, so a bare time is minutes. `completing_time`, `timer_offset` and `over_limit` are
Rackcast's own.
"""
OWNERS = {
    "cluster": "The cluster",
    "partition": "`partition:NAME.`",
    "qos": "`qos:NAME.`",
    "account": "`account:NAME.` and `user:NAME.`",
}
HEADER = ["| Name | Default | Meaning |", "|---|---|---|"]


def text():
    fields = [(name, field) for name, field in Settings.model_fields.items() if field.json_schema_extra]
    lines = [INTRODUCTION]
    for section, members in groupby(fields, lambda pair: pair[1].json_schema_extra["section"]):
        lines += [f"## {section}\n", *HEADER]
        for name, field in members:
            unit = field.json_schema_extra["unit"]
            default = "" if field.default in (None, "") else f"`{str(field.default).lower()}`"
            about = f"{field.title}{f' ({unit})' if unit else ''}. {field.description}".replace("*", r"\*")
            if get_origin(field.annotation) is Literal:
                about += " Values: " + ", ".join(f"`{value}`" for value in get_args(field.annotation)) + "."
            lines.append(f"| `{name}` | {default} | {about} |")
        lines.append("")
    lines.append(SLURM)
    for scope, owner in OWNERS.items():
        lines += [f"### {owner}\n", *HEADER]
        for each in PARAMETERS[scope]:
            default = each.default and f"`{each.default}`"
            lines.append(f"| `{each.name}` | {default} | {each.about} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8")
