"""A Celery transport on a SQLite file, so that one machine needs no Redis.

A message is gone once it is taken. That is safe here: the worker sends lost ones again from the Run rows.
"""

import sqlite3
from contextlib import closing
from queue import Empty
from typing import Any

from django.conf import settings
from kombu.transport import virtual
from kombu.utils import json

POLL_S = 0.04
SCHEMA = "CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, queue TEXT, body TEXT)"


class Channel(virtual.Channel):
    def _query(self, statement: str, *values: str | int) -> list[Any]:
        # A connection for each query, because Celery hands channels from thread to thread.
        with closing(
            sqlite3.connect(settings.DATA_DIR / "queue.sqlite3", timeout=30, isolation_level=None)
        ) as database:
            database.execute(SCHEMA)
            return database.execute(statement, values).fetchall()

    def _put(self, queue: str, message: Any, **options: Any) -> None:
        self._query("INSERT INTO messages (queue, body) VALUES (?, ?)", queue, json.dumps(message))

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        oldest = "SELECT min(id) FROM messages WHERE queue = ?"
        # Reading first keeps an idle worker from taking the write lock.
        if self._query(oldest, queue) != [(None,)]:
            for (body,) in self._query(f"DELETE FROM messages WHERE id = ({oldest}) RETURNING body", queue):
                return json.loads(body)
        raise Empty

    def _purge(self, queue: str) -> int:
        return len(self._query("DELETE FROM messages WHERE queue = ? RETURNING id", queue))


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "sqlite"
    polling_interval = POLL_S
    # Such as a full disk. Celery then tries again, where any other error would end the server.
    connection_errors = (*virtual.Transport.connection_errors, sqlite3.OperationalError)
    default_connection_params: dict[str, Any] = {}  # There is no host to fall back on, or to warn about.

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:  # type: ignore[override]
        # Celery acknowledges only between these calls, and takes no new message until it has.
        super().drain_events(connection, timeout=POLL_S)
