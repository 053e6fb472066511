"""The whole site's table of partitions, in cells that stay short however large the site is."""

from typing import Any, NamedTuple

from scheduler.hardware.partitions import Partition, partitions
from scheduler.hardware.slurm_contents import contents
from scheduler.model import units
from scheduler.model.site import Site
from scheduler.model.slurm.config import Slurm

MOST_ROWS = 200
MOST_FEATURES = 200
SHORT = 24  # Characters. A longer cell opens on a click.


class Cell(NamedTuple):
    text: str

    @property
    def long(self) -> bool:
        return len(self.text) > SHORT


def table(site: Site) -> dict[str, Any]:
    found = partitions(site)
    return {
        "rows": [_row(each, site.slurm) for each in found[:MOST_ROWS]],
        "count": len(found),
        "more": len(found[MOST_ROWS:]),
        "configured": site.slurm is not None,
        "contents": site.slurm and contents(site.slurm, partitions=False),
    }


def _row(partition: Partition, config: Slurm | None) -> dict[str, Any]:
    features = [
        name + f" ({count:,})" * (count < partition.nodes) for name, count in partition.features.items()
    ]
    weights = list(map(str, partition.weights))
    row = {
        "partition": partition,
        "hosts": Cell(partition.hosts),
        "features": Cell(", ".join(features[:MOST_FEATURES] + ["…"] * (len(features) > MOST_FEATURES))),
        "weights": ", ".join(weights) if len(weights) <= 2 else f"{weights[0]} to {weights[-1]}",
    }
    if config is None:
        return row
    longest_s = config.of_partition(partition.name, "MaxTime")
    return row | {
        "default": config.of_partition(partition.name, "Default"),
        "longest": "unlimited" if longest_s is None else units.duration(longest_s),
        "tier": config.of_partition(partition.name, "PriorityTier"),
        "factor": config.of_partition(partition.name, "PriorityJobFactor"),
        "qos": ", ".join(config.of_partition(partition.name, "QOS")),
    }
