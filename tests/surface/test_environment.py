"""The variables and the server's commands are promised: add to these tables, but change nothing in them."""

import re
import runpy
from pathlib import Path

import pytest

from dashboard import environment
from dashboard.cli import main

ROOT = Path(__file__).parents[2]
MODULES = "dashboard/settings.py scheduler/compiled.py scheduler/formats/limits.py scheduler/model/limits.py"
KEY = "k" * 50
# A variable, the constant that it sets, that constant's default, something to type, and what it then is.
VARIABLES = [
    ("DATA_DIR", "DATA_DIR", None, "/srv/rackcast ", Path("/srv/rackcast").resolve()),
    ("HOST", "ALLOWED_HOSTS", None, "lab", ["127.0.0.1", "[::1]", "lab", "localhost"]),
    ("PUBLIC_URL", "PUBLIC_URL", "", " HTTPS://Lab.Example:8443/\r", "https://lab.example:8443"),
    ("PROXY", "PROXY", "", "FD00:0::1", "fd00::1"),
    ("SECRET_KEY", "SECRET_KEY", None, KEY, KEY),
    ("DATABASE_URL", "_database_url", "", "PostgreSQL://a:b@db/c", "postgresql://a:b@db/c"),
    ("REDIS_URL", "CELERY_BROKER_URL", "", "redis://:Pw@queue:6379/0 ", "redis://:Pw@queue:6379/0"),
    ("STORAGE_URL", "STORAGE_URL", "", "S3://bucket/Lab", "s3://bucket/Lab"),
    ("CONCURRENCY", "CONCURRENCY", 2, "\xa08 ", 8),
    ("OPEN_SIGN_UP", "OPEN_SIGN_UP", False, "Yes", True),
    ("BIN_DAYS", "BIN_DAYS", 30, "7", 7),
    ("PLAIN_PYTHON", "UNWANTED", False, "TRUE", True),
    ("MAX_UPLOAD_MB", "MAX_UPLOAD_MB", 250, "1,5 GB", 1536),
    ("MAX_UNPACKED_MB", "MAX_BYTES", 2**30, "2g", 2**31),
    ("MAX_DEPTH", "MAX_DEPTH", 64, "100", 100),
    ("MAX_JOBS", "MAX_JOBS", 5_000_000, "10,000,000", 10_000_000),
    ("MAX_NODES", "MAX_NODES", 1_000_000, "2e6", 2_000_000),
    ("MAX_SWEEP_RUNS", "MAX_SWEEP_RUNS", 500, "1 000", 1000),
    ("MAX_RUN_SECONDS", "MAX_RUN_SECONDS", 3600, "1:30:00", 5400),
    ("MAX_RUN_MEMORY_MB", "MAX_RUN_MEMORY_MB", 4096, "8192", 8192),
    ("MAX_USER_RUNS", "MAX_USER_RUNS", 2000, "50", 50),
    ("MAX_USER_STORAGE_MB", "MAX_USER_STORAGE_MB", 51_200, "1 TB", 2**20),
]
# Each command's arguments and options, and the default of an option that has one.
COMMANDS = {
    "serve": {
        "--host": "127.0.0.1",
        "--port": 8000,
        "--data": None,
        "--no-browser": None,
        "--no-worker": None,
    },
    "worker": {"--data": None},
    "backup": {"file": None, "--data": None},
    "restore": {"file": None, "--data": None},
}


def constants():
    """As a process that starts now would have them."""
    return {
        name: value for path in MODULES.split() for name, value in runpy.run_path(str(ROOT / path)).items()
    }


def test_none_is_required_and_an_empty_one_has_its_default(monkeypatch):
    unset = constants()
    for name, *_ in VARIABLES[1:]:
        monkeypatch.setenv(f"RACKCAST_{name}", " ")
    defaults = {constant: default for _, constant, default, *_ in VARIABLES if default is not None}
    for found in (unset, constants()):
        assert {constant: found[constant] for constant in defaults} == defaults


@pytest.mark.parametrize(("name", "constant", "_", "typed", "read"), VARIABLES, ids=[v[0] for v in VARIABLES])
def test_each_is_read_as_people_type_it(monkeypatch, name, constant, _, typed, read):
    monkeypatch.setenv(f"RACKCAST_{name}", typed)
    assert constants()[constant] == read


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        *(("MAX_UPLOAD_MB", typed) for typed in ("0", "-1", "nan", "1e999", "2.000", "2h", "9" * 5000)),
        *(("PUBLIC_URL", typed) for typed in ("lab.example", "https://lab/rackcast", "https://lab:port")),
        ("BIN_DAYS", "999999999"),
        ("CONCURRENCY", "2.5"),
        ("OPEN_SIGN_UP", "enabled"),
        ("PROXY", "10.0.0.0/8"),
        ("SECRET_KEY", "secret"),
        ("DATABASE_URL", "mysql://db/rackcast"),
        ("DATABASE_URL", "postgres://rackcast:pass#word@db/rackcast"),
        ("REDIS_URL", "redis://queue/first"),
        ("STORAGE_URL", "/srv/files"),
    ],
    ids=lambda text: text[:30],
)
def test_one_that_makes_no_sense_is_named(monkeypatch, name, typed):
    monkeypatch.setenv(f"RACKCAST_{name}", typed)
    with pytest.raises(SystemExit, match=f"^RACKCAST_{name} .{{,200}}$"):
        constants()


def test_the_code_and_the_manual_name_these_and_no_others():
    def named(*patterns):
        texts = (path.read_text("utf-8") for pattern in patterns for path in ROOT.glob(pattern))
        return {name for text in texts for name in re.findall(r"RACKCAST_[A-Z_]*[A-Z]\b", text)}

    promised = {f"RACKCAST_{name}" for name, *_ in VARIABLES}
    assert set(environment.NAMES) == promised
    assert named("dashboard/**/*.py", "scheduler/**/*.py") == promised
    assert named("docs/serving.md", "docs/limits.md") == promised


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_keeps_its_options_and_needs_no_more(command):
    offered = {each.opts[0]: each for each in main.commands[command].params}
    for name, default in COMMANDS[command].items():
        assert name in offered
        assert default is None or offered[name].default == default
    assert {name for name, each in offered.items() if each.required} == COMMANDS[command].keys() & {"file"}
