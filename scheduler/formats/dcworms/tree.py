"""`computingResource` elements to groups and nodes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from msgspec.structs import replace

from scheduler.formats.dcworms.elements import GPU_PARAMETERS, Parameters, count_of, properties_of
from scheduler.formats.dcworms.power import Profile, read_fans, read_profile
from scheduler.formats.limits import MAX_DEPTH, MAX_RESOURCES
from scheduler.formats.markup import At, Element, child, fault, line_of, needed, number_in, text_of
from scheduler.formats.report import Report
from scheduler.formats.values import whole
from scheduler.model.site import ON, Gpu, Group, Node, PowerState, Processor

NODE_CLASSES = ("computingnode", "node")
_CHIPS = ("processor", "cpu", "core")


@dataclass(frozen=True)
class Resource:
    """An element with its template filled in."""

    element: Element
    body: Element  # The template, or the element itself.
    kind: str
    count: int
    children: "tuple[Resource, ...]"
    size: int
    depth: int

    def holds(self, kinds: tuple[str, ...]) -> bool:
        return any(inner.kind.lower() in kinds or inner.holds(kinds) for inner in self.children)


class Templates:
    """Each template is filled in once, so a file that would grow past the limit is refused before it does."""

    def __init__(self, root: Element) -> None:
        self._named: dict[str, Element] = {}
        self._filled: dict[Element, tuple[Resource, ...]] = {}
        for template in root.iterfind("templates/computingResourceTemplate"):
            if self._named.setdefault(template.get("name", "").strip(), template) is not template:
                raise fault(template, f"two templates are named {template.get('name')}")

    def inside(self, body: Element, path: tuple[str, ...] = ()) -> tuple[Resource, ...]:
        if body not in self._filled:
            found = tuple(self._resource(element, path) for element in body.iterchildren("computingResource"))
            if sum(resource.size for resource in found) > MAX_RESOURCES:
                raise fault(
                    body, f"this describes more than {MAX_RESOURCES:,} resources one by one; use count"
                )
            self._filled[body] = found
        return self._filled[body]

    def _resource(self, element: Element, path: tuple[str, ...]) -> Resource:
        body, name = element, text_of(child(element, "templateId"))
        if name:
            if name in path:
                raise fault(
                    element, f"templates contain each other: {' -> '.join(filter(None, (*path, name)))}"
                )
            if name not in self._named:
                raise fault(element, f"there is no template named {name}")
            if any(part.tag not in ("templateId", "location", "description") for part in element):
                raise fault(element, "a resource with a <templateId> cannot have parts of its own")
            body = self._named[name]
        children = self.inside(body, (*path, name)) if len(path) < MAX_DEPTH else ()
        depth = 1 + max((inner.depth for inner in children), default=0)
        if len(path) + depth > MAX_DEPTH:
            raise fault(element, f"resources are nested more than {MAX_DEPTH} deep")
        kind = (element.get("class") or body.get("class") or "").strip()
        size = 1 + sum(inner.size for inner in children)
        return Resource(element, body, kind, count_of(element), children, size, depth)


class Builder:
    def __init__(self, report: Report, group_ids: set[str]) -> None:
        self._report = report
        self._group_ids = group_ids
        self.members: dict[str, list[str]] = defaultdict(list)  # The names that carry each groupId.

    def build(self, resources: tuple[Resource, ...]) -> tuple[Group | Node, ...]:
        built = []
        for resource in resources:
            with At(resource.element):
                built.append(self._build(resource))
        return tuple(part for part in built if part is not None)

    def _build(self, resource: Resource) -> Group | Node | None:
        kind, line = resource.kind.lower(), line_of(resource.element)
        name = resource.element.get("name", "").strip()
        group_id = resource.element.get("groupId", "").strip()
        if group_id in self._group_ids:
            name = name or group_id
            self.members[group_id].append(name)
        if kind in _CHIPS:
            self._report.note("Processors outside any node became a node each", line)
            return Node(name, resource.count, (self._processor(resource, 1),))
        if kind in NODE_CLASSES and not resource.holds(NODE_CLASSES):
            return self._node(resource, name)
        for unit in resource.body.iterchildren("resourceUnit"):
            self._report.note(
                f"The {unit.get('class')} of a resource above the nodes was ignored", line_of(unit)
            )
        if resource.body.find("profile/airThroughputProfile") is not None:
            self._report.note("The air throughput of a resource above the nodes was ignored", line)
        watts = read_profile(resource.body, self._report).idle_w
        extra = Parameters(resource.body).extra(self._report)
        return Group(
            self.build(resource.children), name, resource.kind or "Group", resource.count, watts, extra
        )

    def _node(self, resource: Resource, name: str) -> Node:
        body, report = resource.body, self._report
        processors: list[Processor] = []
        gpus: list[Gpu] = []
        amounts: dict[str, float] = defaultdict(float)
        states = read_profile(body, report).states
        for part, times in _parts(resource, 1):
            kind = part.kind.lower()
            with At(part.element):
                if kind in _CHIPS:
                    processors.append(self._processor(part, times))
                elif kind == "gpu":
                    gpus.append(self._gpu(part.body, times))
                    if part.body.find("profile") is not None:
                        report.note(
                            "A GPU's profile was ignored; give idlePower and peakPower", line_of(part.body)
                        )
                elif part is not resource and (watts := read_profile(part.body, report).idle_w):
                    states = _raised(states, watts * times)
                for unit in part.body.iterchildren("resourceUnit"):
                    self._unit(unit, times, amounts, gpus)
        if not processors:
            report.note("Nodes with no processor were given one core", line_of(body))
        parameters = Parameters(body)
        return Node(
            name,
            resource.count,
            _joined(processors) or (Processor(),),
            memory_mb=amounts.pop("memory", None),
            gpus=tuple(gpus),
            resources=dict(amounts),
            units=dict(properties_of(parameters.one("units"))),
            category=parameters.text("category"),
            partitions=parameters.texts("partitions"),
            states=states,
            curve_w=parameters.numbers("powerCurve"),
            fans=read_fans(body, report),
            extra=parameters.extra(report),
        )

    def _unit(self, unit: Element, times: int, amounts: dict[str, float], gpus: list[Gpu]) -> None:
        kind, amount = unit.get("class", "").strip(), needed(unit, "amount")
        with At(amount):
            if kind.lower() == "gpu":
                if count := whole(text_of(amount), "the number of GPUs"):
                    gpus.append(self._gpu(unit, count * times))
                return
        if not kind:
            raise fault(unit, "<resourceUnit> needs the attribute class")
        if kind.lower() == "memory":
            kind = "memory"
            if amount.get("unit", "MB").upper() not in ("MB", "MIB"):
                self._report.note(
                    f"Memory counts as MB although it says {amount.get('unit')}", line_of(amount)
                )
        value = number_in(amount, kind)
        if value < 0:
            raise fault(amount, f"{kind} is {value:g}; it cannot be negative")
        amounts[kind] += value * times
        Parameters(unit).report(self._report)

    def _gpu(self, element: Element, count: int) -> Gpu:
        parameters = Parameters(element)
        model = parameters.text("model") or parameters.text("product")
        gpu = Gpu(count, model, **parameters.fields(GPU_PARAMETERS))
        parameters.report(self._report)
        return gpu

    def _processor(self, resource: Resource, count: int) -> Processor:
        parameters = Parameters(resource.body)
        speed = parameters.number("speed")
        model = parameters.text("model") or parameters.text("product")
        parameters.report(self._report)
        profile = read_profile(resource.body, self._report, processor=True)
        own = Processor(
            count, 1, 1 if speed is None else speed, model, profile.idle_w, profile.off_w, profile.pstates
        )
        cores = [
            (self._processor(core, times), Parameters(core.body).number("speed"))
            for inner in resource.children
            for core, times in _parts(inner, inner.count)
            if core.kind.lower() in _CHIPS
        ]
        if not cores:
            return own
        total = sum(core.count * core.cores for core, _ in cores)
        speeds = [(own.speed if given is None else given, core.count * core.cores) for core, given in cores]
        mean = speeds[0][0]
        if any(speed != mean for speed, _ in speeds):
            self._report.note(
                "Unequal cores of one processor run at their mean speed", line_of(resource.body)
            )
            mean = sum(speed * number for speed, number in speeds) / total
        return self._with_cores(replace(own, cores=total, speed=mean), profile, [core for core, _ in cores])

    def _with_cores(self, own: Processor, profile: Profile, cores: list[Processor]) -> Processor:
        """Add the draw of cores that have plugins of their own."""
        powered = [core for core in cores if core.idle_w is not None]
        if not powered:
            return own
        if profile.by == "load":
            self._report.note("Cores' power figures were ignored where their processor has its own")
            return own
        parts = [replace(own, count=1), *powered]

        def busy_w(part: Processor, rank: int) -> float:
            state = part.level(rank)
            return part.count * (state.watts if state else part.idle_w or 0)

        levels = max((core.levels() for core in powered), key=len)
        off = [part.count * ((part.idle_w or 0) if part.off_w is None else part.off_w) for part in parts]
        return replace(
            own,
            idle_w=sum(part.count * (part.idle_w or 0) for part in parts),
            off_w=sum(off) if any(part.off_w is not None for part in parts) else None,
            pstates=tuple(
                replace(state, watts=sum(busy_w(part, rank) for part in parts))
                for rank, state in enumerate(levels)
            ),
        )


def _parts(resource: Resource, times: int) -> Iterator[tuple[Resource, int]]:
    """A resource and all within it down to the processors, each with its number of copies."""
    yield resource, times
    if resource.kind.lower() not in (*_CHIPS, "gpu"):
        for inner in resource.children:
            yield from _parts(inner, times * inner.count)


def _joined(processors: list[Processor]) -> tuple[Processor, ...]:
    """Equal neighbours as one entry."""
    runs = groupby(processors, lambda processor: replace(processor, count=1))
    return tuple(replace(one, count=sum(processor.count for processor in run)) for one, run in runs)


def _raised(states: tuple[PowerState, ...], watts: float) -> tuple[PowerState, ...]:
    """A node's states, with the draw of a part that is on whenever the node is."""
    if all(state.name != ON for state in states):
        states = (PowerState(ON), *states)
    return tuple(replace(state, watts=state.watts + watts) if state.name == ON else state for state in states)
