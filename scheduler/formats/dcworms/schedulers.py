"""`scheduler` elements to clusters and a broker."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from scheduler.formats.dcworms.elements import Parameters, plugin_of
from scheduler.formats.markup import Element, child, fault, line_of, needed, number_in, text_of
from scheduler.formats.report import Report
from scheduler.model.inventory import Inventory
from scheduler.model.site import Cluster, Group, Node, Site

Broker = Literal["round-robin", "random", "least-loaded"]
BROKERS: dict[Broker, str] = {
    "round-robin": "RoundRobin",
    "random": "Random",
    "least-loaded": "LoadBalancing",
}


class Schedulers:
    def __init__(self, site: Site, group_members: dict[str, list[str]], whole: str, report: Report) -> None:
        self._site = site
        self._group_members = group_members
        self._whole = whole  # The name of a root that only wraps the site.
        self._report = report
        self.broker: Broker = "round-robin"

    def clusters(self, owner: Element) -> Iterator[Cluster]:
        for element in owner.iterchildren("scheduler"):
            yield from self._clusters(element)

    def _clusters(self, element: Element) -> Iterator[Cluster]:
        plugin, line = plugin_of(element, "schedulingPlugin"), line_of(element)
        parameters = Parameters(element)
        if parameters.text("implicit") == "true":
            return
        parameters.report(self._report)
        Parameters(element.find("schedulingPlugin")).report(self._report)
        if element.find("schedulingPlugin/frequency") is not None:
            self._report.note("A scheduler's timer has no effect: no built-in plugin acts on it", line)
        inner = element.findall("scheduler")
        if element.get("class", "").lower() == "gridbroker":
            self.broker = _broker(element, plugin)
            yield from self.clusters(element)
        elif inner and "fcfsbf_rack" in plugin.lower():
            self._report.note(
                f"{plugin} hands every job to its first scheduler; any others stay unused", line
            )
            yield from self._clusters(inner[0])
        elif inner and not plugin:
            yield from self.clusters(element)
        elif inner:
            raise fault(
                element, f"{plugin} cannot hand jobs on to schedulers; a GridBroker or FCFSBF_Rack can"
            )
        else:
            members = tuple(dict.fromkeys(self._members(element)))
            queues = dict(map(_queue, element.iterfind("queues/queue")))
            yield Cluster(element.get("name", "").strip() or "cluster", members, plugin, queues)

    def _members(self, scheduler: Element) -> Iterator[str]:
        for element in scheduler.iterfind("managedComputingResources/resourceGroupId"):
            if text_of(element) not in self._group_members:
                raise fault(element, f"no node or group has the groupId {text_of(element)}")
            yield from self._group_members[text_of(element)]
        for element in scheduler.iterfind("managedComputingResources/resourceName"):
            name = text_of(element)
            if name and name != self._whole:
                if name.rpartition("_")[2].isdigit():
                    name = self._numbered.get(name.casefold(), name)
                if name.casefold() not in self._given and not self._inventory.named(name):
                    raise fault(element, f"the scheduler manages {name}, but no node or group has that name")
                yield name

    @cached_property
    def _given(self) -> set[str]:
        """The names in the file, which spare us from numbering a large site."""
        parts, names = list(self._site.children), set()
        while parts:
            part = parts.pop()
            names.add(part.name.casefold())
            parts += part.children if isinstance(part, Group) else ()
        return names

    @cached_property
    def _inventory(self) -> Inventory:
        return Inventory(self._site)

    @cached_property
    def _numbered(self) -> dict[str, str]:
        return {name.casefold(): ours for name, ours in made_up_names(self._inventory).items()}


def made_up_names(inventory: Inventory) -> dict[str, str]:
    """Our name for each that DCworms makes up. It numbers level by level, and we in document order."""
    entries = [
        (enclosure.depth, enclosure.first, enclosure.group.kind, enclosure.group.name, enclosure.name)
        for enclosure in inventory.enclosures
        if enclosure.name != enclosure.group.name
    ]
    for span, depth in zip(inventory.spans, _node_depths(inventory.site.children, 0), strict=True):
        if not span.named:
            nodes = range(span.first, span.end)
            entries += [(depth, n, "ComputingNode", span.node.name, inventory.names[n]) for n in nodes]
    numbers: Counter[str] = Counter()
    names = {}
    for _, _, kind, name, ours in sorted(entries, key=lambda entry: entry[:2]):
        names[f"{name or kind}_{numbers[kind]}"] = ours
        numbers[kind] += 1
    return names


def _node_depths(children: tuple[Group | Node, ...], depth: int) -> Iterator[int]:
    for part in children:
        if isinstance(part, Node):
            yield depth
        else:
            yield from list(_node_depths(part.children, depth + 1)) * part.count


def _broker(element: Element, plugin: str) -> Broker:
    for broker, word in BROKERS.items():
        if not plugin or word.lower() in plugin.lower():
            return broker
    raise fault(
        element, f"the broker {plugin} is not known; its name must hold {', '.join(BROKERS.values())}"
    )


def _queue(element: Element) -> tuple[str, float]:
    priority = child(element, "priority")
    return text_of(needed(element, "name")), 0 if priority is None else number_in(priority, "priority")
