"""Keeps count of what the jobs under each limit of a QOS or an association hold."""

from typing import Final

from scheduler.engine.clock import NEVER, SECOND, Time
from scheduler.engine.masks import nodes_of
from scheduler.model.slurm.limits import EACH_JOB, Limit
from scheduler.model.slurm.notation import Tres
from scheduler.policies.slurm.queue import Entry, Group, Total

_SLACK: Final = 1e-6
_MINUTE: Final = 60.0 * SECOND


class Limits:
    def __init__(self) -> None:
        self._totals: dict[tuple[object, ...], Total] = {}
        self._minute = 0.0  # When it was last seen how much time has run off.
        self.timed: list[Total] = []
        self.aspiring: list[Entry] = []  # They wait to gain age.
        self.touched: dict[Group, None] = {}  # They may have come to a limit, or away from one.

    def prepare(self, group: Group, limits: list[Limit], held: Tres, exempt: bool) -> None:
        """An `exempt` job counts toward limits, and is not held by those that it would break alone."""
        for limit in limits:
            amount = float(held.get(limit.resource, 0))
            if limit.kind in EACH_JOB or not amount:
                continue
            total = self._total(limit)
            if limit.kind == "accruing":
                group.accruing.append((total, limit.binds))
                continue
            group.counts.append((total, amount))
            need = amount * group.length / _MINUTE if total.by_minute else amount
            if limit.binds and not group.job.carried and not (exempt and need > total.most):
                group.checks.append((total, need))
                total.largest = max(total.largest, need)
                total.groups[group] = None

    def _total(self, limit: Limit) -> Total:
        total = self._totals.get(key := (limit.owner, limit.parameter, limit.resource, limit.whose))
        if total is None:
            by_minute = limit.kind == "minutes"
            by_node = limit.resource == "node" and not by_minute
            total = self._totals[key] = Total(limit.most + _SLACK, limit.reason, by_node, by_minute)
            if by_minute:
                self.timed.append(total)
        return total

    def forget(self, group: Group) -> None:
        for total, _ in group.checks:
            total.groups.pop(group, None)

    def holds(self, group: Group) -> bool:
        """At a limit of nodes, a job may still share those that count already."""
        if group.stale:
            group.stale, group.held = False, ""
            for total, need in group.checks:
                used = total.ends - total.used * self._minute if total.by_minute else total.used
                if used + need > total.most:
                    if total.by_node and group.readiness is not None:
                        group.stale = True  # The answer depends on what others do on those nodes.
                        shared = (group.readiness.now() & group.nodes & total.nodes).bit_count()
                        if used + need - shared <= total.most:
                            continue
                    group.held = total.reason
                    break
        return bool(group.held)

    def exceeded(self, group: Group, nodes: int) -> Total | None:
        """A limit of nodes that a job would pass on these."""
        for total, _ in group.checks:
            if total.by_node and (total.nodes | nodes).bit_count() > total.most:
                return total
        return None

    def count(self, group: Group, nodes: int, now: Time, end: Time, sign: int) -> None:
        """A job starts (1) or stops (-1)."""
        self._minute = now / _MINUTE
        for total, amount in group.counts:
            before = total.used
            if total.by_node:
                for node in nodes_of(nodes):
                    holders = total.holders[node] = total.holders.get(node, 0) + sign
                    if holders == (sign > 0):
                        total.nodes ^= 1 << node
                total.used = float(total.nodes.bit_count())
            else:
                total.used += sign * amount
                total.ends += sign * amount * end / _MINUTE
                if total.used < _SLACK:
                    total.used = total.ends = 0.0
            if total.by_minute or max(before, total.used) + total.largest > total.most:
                self._touch(total)

    def _touch(self, total: Total) -> None:
        for group in total.groups:
            group.stale = group.partition.domain.dirty = True
            self.touched[group] = None

    def calculate(self, time: Time) -> None:
        self._minute = time / _MINUTE
        for total in self.timed:
            self._touch(total)
        aspiring, self.aspiring = self.aspiring, []
        for entry in aspiring:
            if not entry.gone:
                self.accrue(entry, time)

    def accrue(self, entry: Entry, since: Time) -> None:
        """Let a job gain age, if there is room under the limits on that."""
        for total, binds in entry.group.accruing:
            if binds and total.used + 1 > total.most:
                self.aspiring.append(entry)
                return
        for total, _ in entry.group.accruing:
            total.used += 1
        for sibling in entry.siblings:
            sibling.accrues = since

    def leave(self, entry: Entry) -> None:
        """A job leaves the queue."""
        if entry.accrues != NEVER:
            for total, _ in entry.group.accruing:
                total.used -= 1
