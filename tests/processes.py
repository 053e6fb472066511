"""Real servers for tests, on loopback."""

import os
import random
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psycopg
import pytest

RACKCAST = Path(sys.executable).with_name("rackcast")


def program(*names):
    """The path of the first of these that is installed; without any, the test is skipped."""
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def free_ports(count=1):
    """Below the range that the system hands out, so that one stays free while its server restarts."""
    ports = []
    for port in random.SystemRandom().sample(range(10_000, 30_000), 1000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            ports.append(port)
        if len(ports) == count:
            break
    return ports


def rackcast(*arguments, **environment):
    command = [RACKCAST, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=120)


def refusal(*arguments, **environment):
    done = rackcast(*arguments, **environment)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


class Process:
    """A program that is ready once its log matches a pattern. It can be killed and started again."""

    stop_signal = signal.SIGTERM

    def __init__(self, command, log, ready, environment=None, **options):
        self.command, self.log, self.ready, self.options = list(map(str, command)), log, ready, options
        self.environment = os.environ | (environment or {})
        log.parent.mkdir(parents=True, exist_ok=True)

    def start(self):
        with self.log.open("a") as log:
            self.earlier = log.tell()
            self.process = subprocess.Popen(
                self.command, stdout=log, stderr=log, env=self.environment, **self.options
            )

    def said(self):
        """Since its last start."""
        return self.log.read_bytes()[self.earlier :].decode(errors="replace")

    def _is_ready(self):
        assert self.process.poll() is None, self.said()
        return re.search(self.ready, self.said())

    def __enter__(self):
        self.start()
        try:
            self.greeting = wait_for(self._is_ready, 120)
        except BaseException:
            self.kill()
            raise
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __exit__(self, *error):
        self.process.send_signal(self.stop_signal)
        try:
            self.process.wait(20)
        finally:
            self.kill()


class Server(Process):
    """`rackcast serve` on a free port, with its data and its log in a folder."""

    def __init__(self, folder, *arguments, **environment):
        self.data, [self.port] = folder / "data", free_ports()
        self.url = f"http://127.0.0.1:{self.port}"
        command = [RACKCAST, "serve", "--port", self.port, "--no-browser", "--data", self.data, *arguments]
        super().__init__(command, folder / "serve.log", r"https?://\S+/sign-in/\S+(?=\s)", environment)

    @property
    def sign_in_url(self):
        return self.greeting[0]

    def query(self, statement):
        if url := self.environment.get("RACKCAST_DATABASE_URL"):
            database = psycopg.connect(url, autocommit=True)
        else:
            database = sqlite3.connect(self.data / "rackcast.sqlite3", timeout=30, isolation_level=None)
        with closing(database):
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def skip_the_wait(self, runs="TRUE"):
        """As if these runs had been silent for long enough to be taken up again."""
        self.query(f"UPDATE runs_run SET heartbeat_at = '2000-01-01 00:00:00' WHERE {runs}")


class Worker(Process):
    """`rackcast worker` with a server's variables, and by default its data folder."""

    def __init__(self, server, name="worker", data=None):
        command = [RACKCAST, "worker", "--data", data or server.data]
        super().__init__(command, server.log.with_name(f"{name}.log"), "waiting for runs", server.environment)
