"""A site's partitions, each with what its nodes add up to."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import groupby, islice
from string import digits
from typing import NamedTuple

from scheduler.model.hostlists import compressed
from scheduler.model.inventory import Inventory
from scheduler.model.site import Site

MOST_HOSTS = 10_000  # A longer host list ends in an ellipsis.


class Partition(NamedTuple):
    name: str
    hosts: str
    nodes: int
    cores: int
    gpus: int
    features: dict[str, int]  # How many nodes have each, the commonest first.
    weights: list[int]  # Rising.


def partitions(site: Site) -> list[Partition]:
    """In the order of the Slurm configuration, then of the tree. One may have no nodes."""
    inventory = Inventory(site)
    members: dict[str, list[int]] = {name: [] for name in (site.slurm.partitions if site.slurm else ())}
    for index, span in enumerate(inventory.spans):
        for name in dict.fromkeys(span.node.partitions):
            members.setdefault(name, []).append(index)

    @cache  # Many partitions are the same nodes under other limits.
    def summed(indices: tuple[int, ...]) -> Partition:
        spans = [inventory.spans[index] for index in indices]
        nodes = [span.node for span in spans]
        count, features = sum(node.count for node in nodes), Counter[str]()
        for node in nodes:
            for feature in dict.fromkeys(node.features):
                features[feature] += node.count
        names = (inventory.names[number] for span in spans for number in range(span.first, span.end))
        return Partition(
            "",
            host_list(islice(names, MOST_HOSTS)) + ",…" * (count > MOST_HOSTS),
            count,
            sum(node.count * node.cores for node in nodes),
            sum(node.count * node.gpu_count for node in nodes),
            dict(features.most_common()),
            sorted({node.weight for node in nodes}),
        )

    return [summed(tuple(indices))._replace(name=name) for name, indices in members.items()]


def host_list(names: Iterable[str]) -> str:
    """Sorted, so that it is short however the nodes are spread over racks."""
    stems = groupby(sorted(names, key=lambda name: (_stem(name), len(name), name)), _stem)
    return ",".join(_compressed(tuple(alike)) for _, alike in stems)


def _stem(name: str) -> str:
    return name.rstrip(digits)


@lru_cache(maxsize=256)  # Partitions share racks, and each edit of the site shows them again.
def _compressed(names: tuple[str, ...]) -> str:
    return compressed(names)
