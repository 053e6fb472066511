"""A processor, with its cores folded in."""

from msgspec.structs import replace

from scheduler.formats.dcworms.elements import Parameters
from scheduler.formats.dcworms.power import read_profile
from scheduler.formats.dcworms.resources import CHIPS, Resource
from scheduler.formats.markup import line_of
from scheduler.formats.report import Report
from scheduler.model.site import Processor


def read_processor(resource: Resource, count: int, report: Report, speed: float = 1) -> Processor:
    """`speed` holds unless it gives its own: a core has that of its processor."""
    line = line_of(resource.body)
    parameters = Parameters(resource.body)
    own_speed, off_w = parameters.number("speed"), parameters.number("offPower")
    model = parameters.text("model") or parameters.text("product")
    parameters.report(report)
    profile = read_profile(resource.body, report, processor=True)
    if off_w is None and profile.watts("OFF") != profile.off_w:
        report.note("Processors that are off draw 0 W whatever their OFF state says, as in DCworms", line)
    own = Processor(
        count,
        speed=speed if own_speed is None else own_speed,
        model=model,
        idle_w=profile.idle_w,
        off_w=profile.off_w if off_w is None else off_w,
        pstates=profile.pstates,
    )
    cores = [
        read_processor(core, times, report, own.speed)
        for inner in resource.children
        for core, times in inner.parts(inner.count)
        if core.kind.lower() in CHIPS
    ]
    if resource.holds(("gpu",)) or any(c.body.find("resourceUnit") is not None for c in resource.children):
        report.note("GPUs and resource units below a processor were ignored; give them to its node", line)
    if not cores:
        return own
    total = sum(core.count * core.cores for core in cores)
    mean = cores[0].speed
    if any(core.speed != mean for core in cores):
        report.note("Unequal cores of one processor run at their mean speed", line)
        mean = sum(core.speed * core.count * core.cores for core in cores) / total
    own = replace(own, cores=total, speed=mean)
    powered = [core for core in cores if core.idle_w is not None]
    if powered and profile.by == "load":
        report.note("Cores' power figures were ignored where their processor has its own", line)
    return _with_cores(own, powered) if powered and profile.by != "load" else own


def _with_cores(own: Processor, cores: list[Processor]) -> Processor:
    """Add the draw of cores that have plugins of their own."""
    parts = [replace(own, count=1), *cores]

    def busy_w(rank: int) -> float:
        return sum(p.count * (state.watts if (state := p.level(rank)) else p.idle_w or 0) for p in parts)

    levels = max((core.levels() for core in cores), key=len)
    off = [part.count * ((part.idle_w or 0) if part.off_w is None else part.off_w) for part in parts]
    return replace(
        own,
        idle_w=sum(part.count * (part.idle_w or 0) for part in parts),
        off_w=sum(off) if any(part.off_w is not None for part in parts) else None,
        pstates=tuple(replace(state, watts=busy_w(rank)) for rank, state in enumerate(levels)),
    )
