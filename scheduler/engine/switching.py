"""Takes nodes from one power state to another."""

from heapq import heappop, heappush

from scheduler.engine.clock import NEVER, snap
from scheduler.engine.cluster import ClusterState
from scheduler.engine.ledger import Ledger
from scheduler.model.errors import PlanError
from scheduler.model.site import DOWN, ON


class Switching:
    def __init__(self, cluster: ClusterState, ledger: Ledger) -> None:
        self._cluster = cluster
        self._rows = ledger.node_states
        self._open: dict[int, int] = {}  # The row of each node's present state.
        self._moving: set[int] = set()
        self.due: list[tuple[float, int, str]] = []

    def send(self, node: int, target: str, now: float) -> None:
        source, spec = self._cluster.state(node), self._cluster.node(node)
        if node in self._moving:
            raise PlanError(f"it is still switching ({source})")
        if target not in (ON, DOWN) and not spec.state(target):
            known = ", ".join(state.name for state in spec.states) or ON
            raise PlanError(f"it has no power state {target}; it has {known}")
        if target == source:
            return
        if (row := self._open.pop(node, None)) is not None:
            self._rows[row] = (node, self._rows[row][1], now, source, None)
        end = now
        if self._cluster.scenario.settings.transitions:
            end = snap(now + spec.transition(source, target).duration_s)
        if end == now:
            self._settle(node, target, now)
            return
        self._cluster.set_state(node, f"{source}->{target}")
        self._moving.add(node)
        self._rows.append((node, now, end, source, target))
        heappush(self.due, (end, node, target))

    def step(self) -> int:
        """Finish the transition that is due, and return its node."""
        now, node, target = heappop(self.due)
        self._moving.remove(node)
        self._settle(node, target, now)
        return node

    def _settle(self, node: int, state: str, now: float) -> None:
        self._cluster.set_state(node, state)
        if state != ON:
            self._open[node] = len(self._rows)
            self._rows.append((node, now, NEVER, state, None))
