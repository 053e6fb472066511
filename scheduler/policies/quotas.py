"""What one user may have running at once."""

from collections.abc import Iterator

from scheduler.engine.request import Request
from scheduler.engine.resources import MILLI, milli
from scheduler.model.settings import Settings
from scheduler.policies.profile import Profile
from scheduler.policies.slots import Slot


class Quotas:
    def __init__(self, settings: Settings) -> None:
        limits = {
            "jobs": settings.user_max_jobs,
            "cores": settings.user_max_cores,
            "GPUs": settings.user_max_gpus,
        }
        self.limits = {name: limit for name, limit in limits.items() if limit is not None}
        self._profiles: dict[tuple[str, str], Profile] = {}

    def _asked(self, job: Request, now: float) -> Iterator[tuple[str, Profile, int]]:
        # Jobs with no user are not all one person's.
        for name, limit in self.limits.items() if job.spec.user else ():
            if (job.spec.user, name) not in self._profiles:
                self._profiles[job.spec.user, name] = Profile(limit * MILLI)
            profile = self._profiles[job.spec.user, name]
            profile.advance(now)
            yield name, profile, MILLI if name == "jobs" else milli(getattr(job.spec, name.lower()))

    def refusal(self, job: Request, now: float) -> str | None:
        for name, profile, amount in self._asked(job, now):
            if amount > profile.size:
                return f"needs {amount / MILLI:g} {name}, and a user may have {self.limits[name]}"
        return None

    def take(self, slot: Slot, sign: int, now: float) -> None:
        for _, profile, amount in self._asked(slot.job, now):
            profile.take(slot.start, slot.end, sign * amount)

    def lasts(self, job: Request, start: float, end: float, now: float) -> float:
        for _, profile, amount in self._asked(job, now):
            end = profile.lasts(amount, start, end)
        return end
