"""Moab's weighted priority, with fair share."""

from collections import defaultdict
from typing import Final

from scheduler.engine.clock import Time, seconds
from scheduler.engine.engine import Engine
from scheduler.engine.execution import Run
from scheduler.engine.request import Request
from scheduler.engine.resources import MILLI
from scheduler.model import rules
from scheduler.model.rules import Credential, Target
from scheduler.model.settings import Settings
from scheduler.model.workload import Job
from scheduler.policies.order import QueueOrder

HIGHEST: Final = 1e9
_LONGEST_MINUTES: Final = 5e6  # Of a wait: some ten years.
_SIZES: Final = ("cores", "gpus", "memory", "limit", "core_seconds")


class Usage:
    """Core-seconds delivered, by window."""

    def __init__(self, interval_s: float) -> None:
        self._interval = interval_s
        self._cores = self._since = 0.0
        self._windows: dict[int, float] = defaultdict(float)

    def _since_change(self, now: float) -> dict[int, float]:
        used: dict[int, float] = {}
        since = self._since
        while self._cores > 1e-9 and since < now:
            window = int((since + 1e-7) // self._interval)
            until = min(now, (window + 1) * self._interval)
            used[window], since = self._cores * (until - since), until
        return used

    def change(self, cores: float, now: float) -> None:
        for window, used in self._since_change(now).items():
            self._windows[window] += used
        self._since = now
        self._cores += cores

    def decayed(self, now: float, depth: int, decay: float) -> float:
        """Asking changes nothing, not even how later sums are rounded."""
        latest, old, new = int(now // self._interval), self._windows, self._since_change(now)
        return sum(
            [decay**age * (old.get(latest - age, 0) + new.get(latest - age, 0)) for age in range(depth)]
        )


class FairShare:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._weights = rules.credential_weights(settings.fairshare_weights)
        self._targets = rules.targets(settings.fairshare_targets)
        self._targeted = list(dict.fromkeys([kind for kind, _ in self._targets]))
        self._usage: dict[Credential | None, Usage] = defaultdict(lambda: Usage(settings.fairshare_interval))
        self._known: dict[Credential | None, float] = {}
        self._known_at = -1.0

    def charge(self, job: Job, cores: float, now: float) -> None:
        """From now on the job has this many more cores."""
        for who in (None, *((kind, getattr(job, kind)) for kind in self._weights)):
            self._usage[who].change(cores, now)

    def percent(self, who: Credential, now: float) -> float:
        """Its share of all that was delivered, older windows counting less."""
        if now != self._known_at:
            self._known, self._known_at = {}, now
        for key in (who, None):
            if key not in self._known:
                depth, decay = self._settings.fairshare_depth, self._settings.fairshare_decay
                self._known[key] = self._usage[key].decayed(now, depth, decay)
        return 100 * self._known[who] / (self._known[None] or 1)

    def credentials(self, job: Job) -> tuple[str, ...]:
        """Those of the job's that can have a target."""
        return tuple([getattr(job, kind) for kind in self._targeted])

    def score(self, job: Job, now: float) -> float:
        total = 0.0
        for kind, weight in self._weights.items():
            who = kind, getattr(job, kind)
            if target := self._targets.get(who) or self._targets.get((kind, "*")):
                total += weight * _shortfall(target, self.percent(who, now))
        return self._settings.fairshare_weight * total


def _shortfall(target: Target, percent: float) -> float:
    """A floor only raises priority, and a ceiling only lowers it."""
    gap = target.percent - percent
    return max(gap, 0) if target.bound == "+" else min(gap, 0) if target.bound == "-" else gap


class WeightedPriority(QueueOrder):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self._credentials = rules.priorities(settings.priorities)
        self._queue_time_weight, self._bypass_weight = settings.queue_time_weight, settings.bypass_weight
        self._xfactor_weight, self._shortest_s = settings.xfactor_weight, max(settings.xfactor_min_limit, 1.0)
        self._by_size = any(getattr(settings, f"{name}_weight") for name in _SIZES)
        self._fair_share = FairShare(settings) if settings.fairshare_targets else None
        self.counts_bypasses = bool(self._bypass_weight)
        # With age alone all gain at one rate, and keep their places unless they meet a bound.
        self.changes = bool(self._bypass_weight or self._xfactor_weight or self._fair_share)
        self.changes = self.changes or not 0 <= self._queue_time_weight * _LONGEST_MINUTES <= HIGHEST / 2
        self._bypasses: dict[Request, int] = defaultdict(int)

    def follow(self, engine: Engine, nodes: int) -> None:
        """Charge the use of these nodes to fair share."""

        def charge(run: Run) -> None:
            job = run.job
            if self._fair_share and job.shape.nodes.mask & nodes:
                cores = job.shape.cores / MILLI if job in engine.execution.runs else -job.shape.cores / MILLI
                self._fair_share.charge(job.spec, cores, seconds(engine.events.now))

        if self._fair_share:
            engine.execution.watchers.append(charge)

    def enter(self, job: Request) -> None:
        job.weight = self._fixed_part(job)
        self.changes = self.changes or not 0 <= job.weight <= HIGHEST / 2

    def standing(self, job: Request) -> float:
        return job.weight - self._queue_time_weight * seconds(job.submit) / 60

    def group(self, job: Request) -> object:
        # Of two like jobs the older never has less priority, if age counts for it and it is ahead in rank.
        if self._bypass_weight or min(self._queue_time_weight, self._xfactor_weight) < 0 or job.spec.after:
            return job
        who = self._fair_share.credentials(job.spec) if self._fair_share else None
        return job.weight, job.limit if self._xfactor_weight else 0, who

    def priority(self, job: Request, now: Time) -> float:
        queued_s = seconds(now - job.submit)
        priority = job.weight + self._queue_time_weight * queued_s / 60
        if self._xfactor_weight:
            priority += self._xfactor_weight * (1 + queued_s / max(self._shortest_s, job.limit_s))
        if self._bypass_weight:
            priority += self._bypass_weight * self._bypasses[job]
        if self._fair_share is not None:
            priority += self._fair_share.score(job.spec, seconds(now))
        return min(max(priority, 0.0), HIGHEST)

    def bypassed(self, job: Request) -> None:
        self._bypasses[job] += 1

    def _fixed_part(self, job: Request) -> float:
        settings, spec = self._settings, job.spec
        part = spec.priority
        if self._by_size:
            part = part + settings.cores_weight * spec.cores + settings.gpus_weight * spec.gpus
            part += settings.memory_weight * spec.memory_mb + settings.limit_weight * job.limit_s
            part += settings.core_seconds_weight * spec.cores * job.limit_s
        if self._credentials:
            part += sum([self._credentials.get((k, getattr(spec, k)), 0.0) for k in rules.CREDENTIALS])
        return part
