"""Moab's weighted priority, with fair share."""

from collections import defaultdict
from typing import Final

from scheduler.engine.request import Request
from scheduler.model import rules
from scheduler.model.rules import Credential, Target
from scheduler.model.settings import Settings
from scheduler.model.workload import Job

HIGHEST: Final = 1e9


class Usage:
    """Core-seconds delivered, by window."""

    def __init__(self, interval_s: float) -> None:
        self._interval = interval_s
        self._cores = self._since = 0.0
        self._windows: dict[int, float] = defaultdict(float)

    def change(self, cores: float, now: float) -> None:
        while self._cores > 1e-9 and self._since < now:
            window = int((self._since + 1e-7) // self._interval)
            until = min(now, (window + 1) * self._interval)
            self._windows[window] += self._cores * (until - self._since)
            self._since = until
        self._since = now
        self._cores += cores

    def decayed(self, now: float, depth: int, decay: float) -> float:
        self.change(0, now)
        latest = int(now // self._interval)
        return sum(decay**age * self._windows.get(latest - age, 0) for age in range(depth))


class FairShare:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._weights = rules.credential_weights(settings.fairshare_weights)
        self._targets = rules.targets(settings.fairshare_targets)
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


class Priority:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._credentials = rules.priorities(settings.priorities)
        self._queue_time_weight = settings.queue_time_weight
        self._xfactor_weight, self._shortest_s = settings.xfactor_weight, max(settings.xfactor_min_limit, 1.0)
        self._bypass_weight = settings.bypass_weight
        self.fair_share = FairShare(settings) if settings.fairshare_targets else None
        self.bypasses: dict[Request, int] = defaultdict(int)
        self._fixed: dict[Request, tuple[float, float]] = {}

    def of(self, job: Request, now: float) -> float:
        known = self._fixed.get(job)
        if known is None:
            known = self._fixed[job] = job.spec.submit_s, self._fixed_part(job)
        submitted, priority = known
        priority += self._queue_time_weight * (now - submitted) / 60
        if self._xfactor_weight:
            priority += self._xfactor_weight * (1 + (now - submitted) / max(self._shortest_s, job.limit_s))
        if self._bypass_weight:
            priority += self._bypass_weight * self.bypasses[job]
        if self.fair_share:
            priority += self.fair_share.score(job.spec, now)
        return min(max(priority, 0.0), HIGHEST)

    def _fixed_part(self, job: Request) -> float:
        settings, spec = self._settings, job.spec
        part = spec.priority + settings.cores_weight * spec.cores + settings.gpus_weight * spec.gpus
        part += settings.memory_weight * spec.memory_mb + settings.limit_weight * job.limit_s
        part += settings.core_seconds_weight * spec.cores * job.limit_s
        return part + sum([self._credentials.get((k, getattr(spec, k)), 0.0) for k in rules.CREDENTIALS])
