"""How much one person may have queued and stored, over all projects."""

from typing import NamedTuple

from django.conf import settings
from django.db.models import Sum

from dashboard.accounts.models import User
from dashboard.library.models import Upload, Version
from dashboard.runs.models import ACTIVE, Run
from scheduler.model import units
from scheduler.model.errors import InputError


class Usage(NamedTuple):
    runs: int
    most_runs: int
    stored_mb: float
    most_mb: int

    @property
    def stored(self) -> str:
        return "under 1 MB" if 0 < self.stored_mb < 1 else units.memory(self.stored_mb)


def usage(user: User) -> Usage:
    runs = Run.objects.filter(owner=user)
    waiting = Upload.objects.filter(owner=user, finished_at=None)
    stored = (runs, Version.objects.filter(item__owner=user), waiting)
    size = sum(rows.aggregate(total=Sum("size_bytes"))["total"] or 0 for rows in stored)
    active = runs.filter(state__in=ACTIVE).count()
    return Usage(active, settings.MAX_USER_RUNS, size / 2**20, settings.MAX_USER_STORAGE_MB)


def check(user: User, *, runs: int = 0, size_bytes: int = 0) -> None:
    """Raise InputError unless there is room for so much more."""
    used = usage(user)
    if runs and used.runs + runs > used.most_runs:
        raise InputError(
            f"that would make {used.runs + runs:,} runs of yours queued or running, and the limit is "
            f"{used.most_runs:,}. Wait for some to end, or raise RACKCAST_MAX_USER_RUNS on the server"
        )
    if (total_mb := used.stored_mb + size_bytes / 2**20) > used.most_mb:
        raise InputError(
            f"{user} would have {units.memory(total_mb)} stored, and the limit is "
            f"{units.memory(used.most_mb)}. Delete something and empty the bin, "
            "or raise RACKCAST_MAX_USER_STORAGE_MB on the server"
        )
