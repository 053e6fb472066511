"""`rackcast serve` as real processes."""

import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import psutil
import pytest
import redis
from django.core.management import call_command

from dashboard import addresses
from scheduler.examples import EXAMPLES
from tests.processes import RACKCAST, Server, program, wait_for


def start_example(server):
    visitor = build_opener(HTTPCookieProcessor(), ProxyHandler({}))
    token = re.search(r'csrfmiddlewaretoken" value="(\w+)', visitor.open(server.sign_in_url).read().decode())[
        1
    ]
    form = urlencode({"csrfmiddlewaretoken": token}).encode()
    visitor.open(f"{server.url}/examples/{next(iter(EXAMPLES))}/run", form).close()


def query(server, statement):
    with closing(sqlite3.connect(server.data / "rackcast.sqlite3")) as database, database:
        return database.execute(statement).fetchall()


def wait_for_runs(server, *states):
    def reached():
        rows = query(server, "SELECT state, error FROM runs_run ORDER BY created_at")
        assert not any(error for _, error in rows), rows
        return tuple(state for state, _ in rows) == states

    wait_for(reached)


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_ctrl_c_stops_everything_and_runs_finish_after_a_restart(tmp_path):
    with Server(tmp_path, RACKCAST_CONCURRENCY="1") as server:
        [child] = wait_for(psutil.Process(server.process.pid).children)
        child.suspend()  # So that the first run is still under way when the server stops.
        start_example(server)
        start_example(server)
        wait_for_runs(server, "running", "queued")
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(20) == 0
        assert gone(child)
        assert "Traceback" not in server.log.read_text()
    with Server(tmp_path) as server:
        wait_for_runs(server, "done", "done")
        assert query(server, "SELECT sum(crashes) FROM runs_run") == [(0,)]
    assert server.process.returncode == 0


def test_a_killed_server_leaves_no_child_and_its_run_finishes_after_a_restart(tmp_path):
    with Server(tmp_path) as server:
        [child] = wait_for(psutil.Process(server.process.pid).children)
        child.suspend()
        start_example(server)
        wait_for_runs(server, "running")
        server.process.kill()
        child.resume()
        wait_for(lambda: gone(child))
    query(server, "UPDATE runs_run SET heartbeat_at = '2000-01-01 00:00:00'")  # In place of waiting.
    with Server(tmp_path) as server:
        wait_for_runs(server, "done")


@pytest.fixture
def redis_url(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        assert any("Ready to accept" in line for line in process.stdout)
        yield f"redis://127.0.0.1:{port}/0"
        process.terminate()


def test_a_run_goes_through_redis(tmp_path, redis_url):
    with Server(tmp_path, RACKCAST_REDIS_URL=redis_url) as server:
        start_example(server)
        wait_for_runs(server, "done")
    assert redis.from_url(redis_url).info("commandstats")["cmdstat_lpush"]["calls"] >= 1
    assert not (server.data / "queue.sqlite3").exists()


def refusal(*arguments, **environment):
    done = subprocess.run(
        [RACKCAST, *arguments], capture_output=True, text=True, env=os.environ | environment, timeout=60
    )
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = str(busy.getsockname()[1])
        assert f"port {port}" in refusal("serve", "--port", port)


def test_a_redis_that_is_not_there_is_named(tmp_path):
    url = f"unix://{tmp_path}/missing.sock"
    assert "Cannot reach Redis" in refusal("worker", "--data", tmp_path, RACKCAST_REDIS_URL=url)


@pytest.mark.parametrize("variable", ["RACKCAST_PUBLIC_URL", "RACKCAST_MAX_UPLOAD_MB"])
def test_a_variable_that_makes_no_sense_is_named(variable):
    assert variable in refusal("worker", **{variable: "lab.example"})


def test_a_worker_on_the_wrong_folder_says_so(tmp_path):
    assert "Start `rackcast serve` first" in refusal("worker", "--data", tmp_path)


def test_the_command_loads_neither_django_nor_celery():
    code = "import sys, dashboard.cli; print({'django', 'celery'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_only_our_own_names_are_allowed_hosts():
    allowed = addresses.allowed_hosts("127.0.0.1", "https://lab.example:8443")
    assert allowed == ["127.0.0.1", "[::1]", "lab.example", "localhost"]
    assert socket.gethostname() in addresses.allowed_hosts("0.0.0.0", "")


@pytest.mark.django_db
def test_the_migrations_match_the_models():
    assert call_command("makemigrations", check=True, dry_run=True) is None
