"""Powers idle nodes down, and wakes them in time for the slots that need them."""

from collections.abc import Iterable, Iterator
from itertools import islice

from scheduler.engine.actions import SetPower
from scheduler.engine.clock import NEVER, snap
from scheduler.engine.cluster import ClusterState
from scheduler.engine.masks import mask_of, nodes_of
from scheduler.model.settings import Settings
from scheduler.model.site import ON
from scheduler.policies.slots import Slot

Tiers = list[tuple[float, int]]  # Times in rising order, each with all the nodes that are ready by then.


def ready_by(tiers: Tiers, time: float) -> int:
    return next(nodes for ready, nodes in reversed(tiers) if ready <= time)


class Sleep:
    def __init__(self, cluster: ClusterState, settings: Settings, nodes: int) -> None:
        self._state = state = settings.sleep_state
        self._delay = snap(settings.power_down_after or 0)
        self._standby = settings.standby_nodes
        self._kinds: dict[tuple[float, float], int] = {}  # Nodes by their time to fall asleep and to wake.
        for span in cluster.scenario.inventory.spans:
            if span.node.state(state):
                down, up = (span.node.transition(*way).duration_s for way in ((ON, state), (state, ON)))
                key = (snap(down), snap(up)) if settings.transitions else (0, 0)
                self._kinds[key] = self._kinds.get(key, 0) | mask_of([(span.first, span.end)]) & nodes
        self.on = nodes
        self.longest = max(map(sum, self._kinds), default=0)  # From falling asleep to being awake again.
        self._asleep = 0
        self._falling: list[tuple[float, int]] = []  # When each group gets there.
        self._rising: list[tuple[float, int]] = []
        self._idle: list[tuple[float, int]] = []  # Since when, oldest first.
        self.next_time = NEVER

    def advance(self, now: float) -> None:
        self._asleep |= sum(mask for time, mask in self._falling if time <= now)
        self.on |= sum(mask for time, mask in self._rising if time <= now)
        self._falling = [group for group in self._falling if group[0] > now]
        self._rising = [group for group in self._rising if group[0] > now]

    def tiers(self, now: float) -> Tiers:
        groups = list(self._rising)
        for (_, up), kind in self._kinds.items():
            groups += [(snap(time + up), mask & kind) for time, mask in [(now, self._asleep), *self._falling]]
        tiers = [(now, self.on)]
        for time, mask in sorted(groups):
            if mask:
                tiers.append((time, tiers[-1][1] | mask))
        return tiers

    def wake(self, now: float, coming: Iterable[Slot]) -> Iterator[SetPower]:
        """Wake the nodes that would otherwise be late."""
        self.next_time = NEVER
        for slot in coming:
            for (_, up), kind in self._kinds.items():
                if nodes := slot.nodes & kind & self._asleep:
                    if snap(slot.start - up) <= now:
                        yield from self._switch(nodes, ON, now)
                    else:
                        self.next_time = min(self.next_time, snap(slot.start - up))

    def rest(self, now: float, busy: int, coming: list[Slot]) -> Iterator[SetPower]:
        """Power down nodes that have idled long enough, but for those needed soon and the standby pool."""
        idle = self.on & ~busy
        self._idle = [(since, mask & idle) for since, mask in self._idle if mask & idle]
        if fresh := idle - sum(mask for _, mask in self._idle):
            self._idle.append((now, fresh))
        needed = 0
        for slot in coming:
            for (down, up), kind in self._kinds.items():
                if snap(slot.start - down - up) <= now:
                    needed |= slot.nodes & kind
        spare = (idle | sum(mask for _, mask in self._rising)) & ~needed
        surplus = spare.bit_count() - self._standby
        tired = sum(mask for since, mask in self._idle if snap(since + self._delay) <= now)
        if surplus > 0:
            # The highest numbers go first, as placement favours the lowest.
            chosen = list(nodes_of(tired & spare & sum(self._kinds.values())))[-surplus:]
            yield from self._switch(sum(1 << node for node in chosen), self._state, now)
        else:
            yield from self._switch(
                sum(1 << node for node in islice(nodes_of(self._asleep), -surplus)), ON, now
            )
        yield from self.wake(now, coming)
        waiting = (snap(since + self._delay) for since, mask in self._idle if mask & self.on)
        self.next_time = min(self.next_time, next((time for time in waiting if time > now), NEVER))

    def _switch(self, nodes: int, state: str, now: float) -> Iterator[SetPower]:
        self.on &= ~nodes
        self._asleep &= ~nodes
        self._idle = [(since, mask & ~nodes) for since, mask in self._idle]
        for (down, up), kind in self._kinds.items():
            if nodes & kind:
                groups, length = (self._rising, up) if state == ON else (self._falling, down)
                groups.append((snap(now + length), nodes & kind))
        self.advance(now)
        for node in nodes_of(nodes):
            yield SetPower(node, state)
