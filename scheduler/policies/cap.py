"""The power cap, as one more quantity that slots book: each takes the most that its job can add."""

from functools import cache

from scheduler.energy.models import cores_bound_watts, gpus_bound_watts, state_watts
from scheduler.engine.packing import Placement
from scheduler.engine.request import Request
from scheduler.engine.resources import CORES, GPUS, MILLI, Hardware
from scheduler.model import units
from scheduler.model.errors import InputError
from scheduler.model.scenario import Scenario
from scheduler.model.site import ON, Node
from scheduler.policies.profile import Profile


def headroom(scenario: Scenario, cap: float, sleeps: bool) -> float:
    """The watts left for jobs when every node draws the most that it can without one."""
    settings = scenario.settings

    def most(node: Node) -> float:
        sleep = settings.sleep_state
        states: list[tuple[str, str | None]] = [(ON, None)]
        if sleeps and node.state(sleep):
            states += [(sleep, None), (ON, sleep), (sleep, ON)] if settings.transitions else [(sleep, None)]
        return max(state_watts(node, *state, fans=settings.fans) for state in states)

    base = sum(span.node.count * most(span.node) for span in scenario.inventory.spans)
    base += sum(enclosure.group.watts or 0 for enclosure in scenario.inventory.enclosures)
    if cap < base - 1e-9:
        doing = "idle or switching" if sleeps else "idle"
        raise InputError(
            f"a cap of {units.power(cap)} is below the {units.power(base)} that the site draws {doing}",
            field="power_cap",
        )
    return cap - base


class Cap:
    def __init__(self, scenario: Scenario, watts: float, sleeps: bool) -> None:
        self.profile = Profile(round(headroom(scenario, watts, sleeps) * 1e6))
        self._settings = scenario.settings
        self._on_one_node = cache(self._bound)

    def microwatts(self, job: Request, placement: Placement, pstate: int) -> int:
        loads = job.peak_load(self._settings.gpu_load)
        watts = sum(
            (s.end - s.first) * self._on_one_node(s.hardware, s.held[CORES], s.held[GPUS], *loads, pstate)
            for s in placement
        )
        return round(watts * 1e6)

    def _bound(self, hardware: Hardware, cores: int, gpus: int, cpu: float, gpu: float, pstate: int) -> float:
        watts = cores_bound_watts(hardware.node, cores / MILLI, cpu, pstate, fans=self._settings.fans)
        return watts + gpus_bound_watts(hardware.node, gpus / MILLI, gpu)
