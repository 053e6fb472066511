"""One site from the statements of Slurm's files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from scheduler.formats.batch import Batch
from scheduler.formats.limits import MAX_LISTED_HOSTS
from scheduler.formats.nodes.listing import nodes_of, some
from scheduler.formats.nodes.slurm_config import ConfigBuilder, of_one_cluster
from scheduler.formats.nodes.slurm_files import Config, gather
from scheduler.formats.nodes.slurm_gres import Devices
from scheduler.formats.nodes.slurm_memory import uncounted_removed
from scheduler.formats.nodes.slurm_node import node_of
from scheduler.formats.nodes.statement import OF_SCHEDULING, Keys, Statement
from scheduler.formats.source import Document, base_name
from scheduler.model.errors import InputError
from scheduler.model.hostlists import expand
from scheduler.model.limits import MAX_NODES, within
from scheduler.model.site import Node, Site

_OF_NODES = ("partitionname", "nodeset", "downnodes")


def read(document: Document, batch: Batch) -> Site:
    main, *others = gather(document, batch)
    builder = _Builder(batch, [include for config in (main, *others) for include in config.missing])
    for statement in of_one_cluster([*_filling(main, others, batch), *main.statements], batch.report):
        with builder.at(statement):
            builder.add(statement)
    return builder.site(main)


def _filling(main: Config, others: list[Config], batch: Batch) -> Iterator[Statement]:
    """What files that no Include names can add. One may be an old copy, so the main file decides."""
    own = {statement.kind for statement in main.of_kind(*_OF_NODES)}
    for config in others:
        name = base_name(config.documents[0].name)
        yield from config.of_kind(
            "setting", "gres", *OF_SCHEDULING, *(kind for kind in _OF_NODES if kind not in own)
        )
        if config.of_kind(*own):
            batch.report.note(f"No Include names {name}, so its partitions and node states were left out")
        if config.of_kind("nodename"):
            batch.report.note(f"No Include names {name}, so its NodeName=DEFAULT was left out")


class _Builder:
    def __init__(self, batch: Batch, missing: list[tuple[Statement, str]]) -> None:
        self._report, self._missing = batch.report, missing
        self._several = len(set(batch.taken)) > 1
        self._nodes: dict[str, tuple[Node, Keys]] = {}
        self._defaults: dict[str, Keys] = defaultdict(dict)
        self._groupings: list[Statement] = []
        self._settings: Keys = {}
        self._devices = Devices()
        self._config = ConfigBuilder(batch.report)
        self._listed = 0

    @contextmanager
    def at(self, statement: Statement) -> Iterator[None]:
        """Notes name their file only if there are several."""
        self._report.file = base_name(statement.document.name) * self._several
        try:
            yield
        except InputError as error:
            raise error.at(statement.document.name, statement.line) from None
        finally:
            self._report.file = ""

    def add(self, statement: Statement) -> None:
        kind, keys = statement.kind, statement.keys
        self._config.add(statement)
        if kind in OF_SCHEDULING:
            return
        if kind == "setting":
            self._settings |= keys
        elif kind == "gres":
            self._devices.add(keys)
        elif keys[kind].upper() == "DEFAULT":
            self._defaults[kind] |= keys
        elif kind == "nodename":
            self._add_nodes(self._defaults[kind] | keys, statement.line)
        else:
            self._groupings.append(statement._replace(keys=keys | self._defaults[kind] | keys))

    def _add_nodes(self, keys: Keys, line: int | None) -> None:
        if not (hosts := expand(keys["nodename"])):
            raise InputError("NodeName is empty")
        self._count(len(hosts))
        if not self._nodes.keys().isdisjoint(hosts):
            self._report.note("Of a node that is listed more than once, the last entry was used", line)
        node = Node() if _is_future(keys.get("state", "")) else node_of(keys, line, self._report)
        self._nodes |= dict.fromkeys(hosts, (node, keys))
        within("the number of nodes", len(self._nodes), 0, MAX_NODES)

    def _count(self, hosts: int) -> None:
        self._listed += hosts
        within("the number of listed hosts", self._listed, 0, MAX_LISTED_HOSTS)

    def site(self, main: Config) -> Site:
        if not self._nodes:
            self._require_includes()
            what = (
                "gres.conf describes devices, not nodes"
                if main.of_kind("gres")
                else "the file lists no nodes"
            )
            raise InputError(f"{what}; give it together with slurm.conf or the output of scontrol show node")
        served, states = self._grouped()
        for include, cause in self._missing:
            with self.at(include):
                self._report.note(
                    f"Include {include.keys['include']} was not followed: {cause}. "
                    "The site lacks any nodes, partitions or settings that it holds",
                    include.line,
                )
        future = {host: None for host, state in states.items() if _is_future(state)}
        if future:
            self._report.skip(
                f"Nodes in the state FUTURE ({some(list(future))}) were left out", count=len(future)
            )
        listed = (
            (
                replace(node, name=host, partitions=tuple(dict.fromkeys([*node.partitions, *served[host]]))),
                states[host],
            )
            for host, (node, _) in self._nodes.items()
            if host not in future
        )
        nodes = self._devices.typed(nodes_of(listed, self._report), self._report)
        partitions = [each.keys for each in self._groupings if each.kind == "partitionname"]
        nodes = uncounted_removed(nodes, self._settings, partitions, self._report)
        name = self._settings.get("clustername") or main.documents[0].stem
        return Site(tuple(nodes), name=name, slurm=self._config.config(nodes))

    def _require_includes(self) -> None:
        """For when nodes are known to be missing."""
        for include, cause in self._missing:
            raise InputError(
                f"it needs {include.keys['include']} for its nodes: {cause}",
                file=include.document.name,
                line=include.line,
            )

    def _grouped(self) -> tuple[dict[str, list[str]], dict[str, str]]:
        """The partitions and the state of each host."""
        sets = {"ALL": list(self._nodes)}
        served = defaultdict(list)
        states = {host: keys.get("state", "") for host, (_, keys) in self._nodes.items()}
        for statement in sorted(self._groupings, key=lambda each: each.kind != "nodeset"):
            kind, keys = statement.kind, statement.keys
            with self.at(statement):
                names = expand(keys.get("downnodes", keys.get("nodes", "")))
                parts = [sets.get("ALL" if name.upper() == "ALL" else name, [name]) for name in names]
                self._count(sum(map(len, parts)) + len(self._nodes) * (kind == "nodeset"))
                members = [host for part in parts for host in part]
                if not self._nodes.keys() >= set(members):
                    self._require_includes()
                    whose = "DownNodes" if kind == "downnodes" else f"The partition or set {keys[kind]}"
                    self._report.note(f"{whose} names nodes that the site does not have", statement.line)
            if kind == "nodeset":
                sets[keys[kind]] = members + self._with_feature(keys.get("feature"))
            elif kind == "downnodes":
                states |= {host: keys.get("state", "down") for host in members if host in states}
            else:
                for host in members:
                    served[host].append(keys[kind])
        return served, states

    def _with_feature(self, feature: str | None) -> list[str]:
        return [host for host, (node, _) in self._nodes.items() if feature in node.features]


def _is_future(state: str) -> bool:
    """DYNAMIC_FUTURE marks a node that has joined."""
    return bool(re.search(r"\bfutu?re?\b", state, re.I))
