"""`rackcast serve` as real processes."""

import signal
import socket
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from click import ClickException
from click.testing import CliRunner
from django.core.management import call_command

from dashboard import addresses
from dashboard.cli import main
from dashboard.operations import startup
from scheduler.examples import EXAMPLES
from tests.processes import Server, refusal, wait_for
from tests.visitor import Visitor


def start_example(server):
    Visitor(server).submit(f"/examples/{next(iter(EXAMPLES))}/run")


def wait_for_runs(server, *states):
    def reached():
        rows = server.query("SELECT state, error FROM runs_run ORDER BY created_at")
        assert not any(error for _, error in rows), rows
        return tuple(state for state, _ in rows) == states

    wait_for(reached)


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_ctrl_c_hands_runs_back_and_neither_it_nor_a_kill_leaves_a_child(tmp_path):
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
        assert server.query("SELECT sum(crashes) FROM runs_run") == [(0,)]
        children = psutil.Process(server.process.pid).children()
        server.kill()
        assert children
        wait_for(lambda: all(map(gone, children)))


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = str(busy.getsockname()[1])
        assert f"port {port}" in CliRunner().invoke(main, ["serve", "--port", port]).output


@pytest.mark.parametrize(
    "typed",
    [
        ["--host", ""],
        ["--host", "localhost:8000"],
        ["--host", "http://lab"],
        ["--host", "x" * 99],
        ["--data", ""],
    ],
)
def test_an_option_that_would_be_misread_is_refused(typed):
    done = CliRunner().invoke(main, ["serve", *typed, "--port", "none"])
    assert (done.exit_code, f"Invalid value for '{typed[0]}'" in done.output) == (2, True)


def test_a_redis_that_is_not_there_is_named(settings):
    with socket.socket() as silent:  # Ours, and not listening.
        silent.bind(("127.0.0.1", 0))
        settings.REDIS_URL = f"redis://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ClickException, match="Cannot reach Redis"):
            startup.need_broker()


def test_a_worker_on_the_wrong_folder_says_so_and_names_a_misspelt_variable(tmp_path):
    said = refusal("worker", "--data", tmp_path, RACKCAST_DATADIR="elsewhere")
    assert "Start `rackcast serve` first" in said
    assert "Did you mean RACKCAST_DATA_DIR?" in said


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
