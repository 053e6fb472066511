"""The form that all of Slurm's files are brought into."""

from typing import NamedTuple

from scheduler.formats.source import Document

Keys = dict[str, str]  # As slurm.conf and scontrol name them, in lower case.
# The kinds that only tell of scheduling.
OF_SCHEDULING = ("qosname", "association", "usage", "reservationname", "reservation", "event")


class Statement(NamedTuple):
    """A line of slurm.conf or gres.conf, a paragraph of scontrol's, or a row of a table."""

    document: Document
    line: int | None
    keys: Keys

    @property
    def kind(self) -> str:
        first = next(iter(self.keys))
        if first in ("partitionname", "nodeset", "downnodes", "include", *OF_SCHEDULING):
            return first
        if self.keys.keys() & {"name", "autodetect"}:
            return "gres"
        return first if first == "nodename" else "setting"
