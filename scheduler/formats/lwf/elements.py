"""The pieces of LWF that leases, sites and annotations share."""

from dataclasses import dataclass, field

from scheduler.formats.markup import (
    At,
    Element,
    Vocabulary,
    child,
    fault,
    line_of,
    needed,
    tag,
    take,
    take_number,
    take_whole,
)
from scheduler.formats.report import Report
from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_AMOUNT, MAX_SECONDS, within
from scheduler.model.units import parse_duration
from scheduler.model.workload import Image

_ELEMENTS = """lease-workload description site resource-types lease-requests lease-request realduration lease
    nodes node-set res instance start now exact duration deadline software none disk-image extra attr
    lease-annotations lease-annotation attributes"""
CONTAINERS = frozenset(_ELEMENTS.split())
VOCABULARY = Vocabulary(
    f"{_ELEMENTS} name names arrival time preemptible id user numnodes type amount size value"
)
KEPT = "lwf.xml"  # The key in `extra` for what we do not interpret.
UNLIMITED = ("Disk", "Net-in", "Net-out")  # A host that does not list these has plenty.
_TYPES = {name.lower(): name for name in ("CPU", "Memory", "GPU", *UNLIMITED)}


@dataclass
class NodeSet:
    """`count` hosts or VMs. Amounts are as the file gives them: 100 CPU is one core."""

    count: int
    amounts: dict[str, float] = field(default_factory=dict)
    instances: dict[str, tuple[float, ...]] = field(default_factory=dict)

    def put(self, name: str, amount: float, instances: tuple[float, ...] = ()) -> None:
        name = _TYPES.get(name.lower(), name)
        if name in self.amounts:
            raise InputError(f"the resource {name} is given twice")
        if name == "cores":
            raise InputError("give cores as the resource CPU, with 100 for each")
        within(name, amount, 0, MAX_AMOUNT)
        self.amounts[name] = amount
        if len(instances) > 1:
            self.instances[name] = instances

    @property
    def resources(self) -> dict[str, float]:
        return {name: amount for name, amount in self.amounts.items() if name not in ("CPU", "Memory", "GPU")}

    @property
    def units(self) -> dict[str, tuple[float, ...]]:
        units = {name: pieces for name, pieces in self.instances.items() if name in self.resources}
        if "CPU" in self.instances:
            units["cores"] = tuple(piece / 100 for piece in self.instances["CPU"])
        return units


def node_set(element: Element, report: Report) -> NodeSet:
    found = NodeSet(take_whole(element, "numnodes"))
    for res in element.iterchildren("res"):
        with At(res):
            name = take(res, "type")
            instances = tuple(take_number(instance, "amount") for instance in res.iterchildren("instance"))
            if instances and take(res, "amount", ""):
                raise InputError(f"the resource {name} has both an amount and instances")
            found.put(name, sum(instances) if instances else take_number(res, "amount"), instances)
            if len(instances) > 1 and name.lower() in ("memory", "gpu"):
                report.note(f"The instances of {name} were added up", line_of(res))
    if not found.amounts.get("CPU"):
        raise fault(element, 'a <node-set> needs some CPU: <res type="CPU" amount="100"/> is one core')
    return found


def node_sets(owner: Element) -> list[Element]:
    nodes = needed(owner, "nodes")
    return list(nodes.iterchildren("node-set")) or [needed(nodes, "node-set")]


def take_time(element: Element, name: str, report: Report) -> float:
    text = take(element, name).removeprefix("+")
    what = name if name != "time" else tag(element)
    with At(element):
        seconds = parse_duration(text, what)
        within(what, seconds, 0, MAX_SECONDS)
    if seconds and text.replace(".", "").isdigit():
        report.note("Times that are bare numbers were read as seconds; Haizea reads 0", line_of(element))
    return seconds


def start_of(start: Element, report: Report) -> tuple[bool, float | None]:
    """Whether it says now, and its exact time."""
    now, exact = child(start, "now"), child(start, "exact")
    if len(start) > (now is not None or exact is not None) or (start.text or "").strip() or start.keys():
        raise fault(start, '<start> must be empty, or hold either <now/> or <exact time="..."/>')
    return now is not None, None if exact is None else take_time(exact, "time", report)


def window(now: bool, exact: float | None, deadline: float | None) -> dict[str, float | bool | None]:
    """The fields of a job that make it one of the four kinds of lease."""
    if deadline is None:
        return {"immediate": now, "start_s": exact, "earliest_s": None, "deadline_s": None}
    return {"immediate": now, "start_s": None, "earliest_s": exact, "deadline_s": deadline}


def image_of(software: Element) -> Image | None:
    image = child(software, "disk-image")
    if image is None:
        return None
    with At(image):
        return Image(take(image, "id"), take_number(image, "size"))


def attributes_of(owner: Element) -> dict[str, str]:
    extra = child(owner, "extra")
    attrs = () if extra is None else extra.iterchildren("attr")
    return {take(attr, "name"): attr.attrib.pop("value", "") for attr in attrs}
