"""A Celery worker on threads of this process, and a sweep that finds runs left behind."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from celery.worker import state
from django.conf import settings
from django.db import DatabaseError, connection

from dashboard.celery import app
from dashboard.runs import lifecycle
from dashboard.runs.children import pool

log = logging.getLogger(__name__)

SWEEP_EVERY_S = 1


@contextmanager
def running() -> Iterator[threading.Thread]:
    """On leaving, runs under way are stopped and handed back to the queue."""
    pool.warm()
    controller = app.WorkController(
        pool="threads",
        concurrency=settings.CONCURRENCY,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    consumer = threading.Thread(target=controller.start, name="celery", daemon=True)
    consumer.start()
    threading.Thread(target=_sweep, name="sweep", daemon=True).start()
    try:
        yield consumer
    finally:
        pool.closing.set()
        # Celery's own request for a warm shutdown, with this exit code.
        state.should_stop = 0  # type: ignore[assignment]
        consumer.join(5)
        pool.kill_idle()


def _sweep() -> None:
    while not pool.closing.is_set():
        try:
            lifecycle.requeue_stale()
            if len(pool.in_use) < settings.CONCURRENCY:
                lifecycle.resend_waiting()
        except DatabaseError as error:
            log.warning("The database is out of reach: %s", error)
            connection.close()
        pool.closing.wait(SWEEP_EVERY_S)
