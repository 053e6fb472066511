"""gres.conf, which says what the GPUs are that slurm.conf counts."""

from collections import Counter, defaultdict

from msgspec.structs import replace

from scheduler.formats.limits import MAX_LISTED_HOSTS
from scheduler.formats.nodes.listing import some
from scheduler.formats.nodes.statement import Keys
from scheduler.formats.report import Report
from scheduler.model.hostlists import expand
from scheduler.model.limits import MAX_GPUS_A_NODE, within
from scheduler.model.site import Gpu, Node
from scheduler.model.units import parse_whole


class Devices:
    def __init__(self) -> None:
        self._types: dict[str, Counter[str]] = defaultdict(Counter)  # By host; "" stands for every host.
        self._listed = 0

    def add(self, keys: Keys) -> None:
        if keys.get("name", "").lower() != "gpu":
            return
        count = (
            parse_whole(keys["count"], "Count") if "count" in keys else len(expand(keys.get("file", ""))) or 1
        )
        within("Count", count, 0, MAX_GPUS_A_NODE)
        hosts = expand(keys.get("nodename", "")) or ("",)
        self._listed += len(hosts)
        within("the number of listed hosts", self._listed, 0, MAX_LISTED_HOSTS)
        for host in hosts:
            self._types[host][keys.get("type", "")] += count

    def typed(self, nodes: list[Node], report: Report) -> list[Node]:
        """Slurm schedules the GPUs that `Gres` counts, so only their types can come from here."""
        if not self._types:
            return nodes
        typed, unlike = [], []
        for node in nodes:
            types = self._types.get(node.name, Counter()) + (self._types[""] if node.gpus else Counter())
            if types and types.total() != node.gpu_count:
                unlike.append(node.name)
            if node.gpus and not any(gpu.model for gpu in node.gpus):
                if len(types) == 1:
                    node = replace(node, gpus=(Gpu(node.gpu_count, next(iter(types))),))
                elif types.total() == node.gpu_count:
                    node = replace(node, gpus=tuple(Gpu(count, model) for model, count in types.items()))
            typed.append(node)
        if unlike:
            report.note(f"Where gres.conf has another number of GPUs ({some(unlike)}), that of Gres counts")
        return typed
