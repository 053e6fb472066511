"""Waiting for a child process, which is held to the limits on time and memory."""

import time
from collections.abc import Callable

from django.conf import settings

from dashboard.runs.children import Child, pool
from dashboard.runs.protocol import Progress, Refused, Reply
from scheduler.model import units

CHECK_EVERY_S = 0.1
BEAT_EVERY_S = 0.4


def watch(child: Child, beat: Callable[[Progress | None], bool]) -> Reply | None:
    """The child's last word, or None if the work is no longer ours to finish, which `beat` says."""
    started = beaten = time.monotonic()
    progress = None
    while not pool.closing.is_set():
        if time.monotonic() - started > settings.MAX_RUN_SECONDS:
            return _over(f"time limit of {units.duration(settings.MAX_RUN_SECONDS)}", "SECONDS")
        if child.resident_mb > settings.MAX_RUN_MEMORY_MB:
            return _over(f"memory limit of {units.memory(settings.MAX_RUN_MEMORY_MB)}", "MEMORY_MB")
        reply = child.reply(CHECK_EVERY_S)
        if isinstance(reply, Progress):
            progress = reply
        elif reply is not None:
            return reply
        if time.monotonic() - beaten >= BEAT_EVERY_S:
            beaten = time.monotonic()
            if not beat(progress):
                break
    return None


def _over(limit: str, variable: str) -> Refused:
    return Refused(
        f"It went past the {limit}. Use a smaller workload, "
        f"or raise RACKCAST_MAX_RUN_{variable} on the server."
    )
