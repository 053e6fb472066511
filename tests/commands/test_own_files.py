import shlex

import pytest
from click.testing import CliRunner

from dashboard.cli import main
from scheduler.analysis import export
from tests.formats.clusters import MACHINES, PBSNODES, PODS, SACCT


@pytest.fixture
def rackcast(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"jobs": SACCT, "nodes": PBSNODES, "pods": PODS, "machines": MACHINES}.items():
        (tmp_path / name).write_text(text)
    return lambda line: CliRunner().invoke(main, shlex.split(line))


def test_the_terminal_shows_recorded_beside_simulated_waits(rackcast):
    # One job of four waits: 900 s in the log, and 600 s here.
    assert "Mean 3 min 45 s 2 min 30 s" in " ".join(rackcast("simulate jobs --site nodes").output.split())


def test_the_error_for_unknown_headings_says_what_to_add(rackcast):
    line = "simulate pods --site machines"
    for _ in ("pods", "machines"):
        refused = rackcast(line)
        assert refused.exit_code == 2
        line += refused.stderr.splitlines()[-1]
    assert "2 of 2" in rackcast(line).output


def test_convert_can_replace_names_before_a_log_leaves_the_cluster(rackcast, tmp_path):
    rackcast("convert jobs --to csv --pseudonyms --out safe.csv")
    text = (tmp_path / "safe.csv").read_text()
    assert ("user2" in text, "genomics" in text) == (True, False)


def test_all_files_include_a_bundle_that_repeats_them(rackcast, tmp_path):
    settings = "--policy moab --set load=2 --set warm_up=10s --set seed=7 --set price=0.3"
    assert rackcast(f"simulate jobs --site nodes {settings} --out a --all-files").exit_code == 0
    assert rackcast("simulate a/bundle.zip --out b --all-files").exit_code == 0
    for name in export.FILES:
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes(), name


def test_a_bundle_keeps_the_options_of_a_policy_of_ones_own(rackcast, tmp_path):
    (tmp_path / "late.py").write_text(
        "from pydantic import BaseModel\n"
        "from scheduler import Policy, Reject\n"
        "class Picky(Policy):\n"
        "    class Options(BaseModel):\n"
        "        excuse: str = 'usual'\n"
        "    def decide(self, events, queue, cluster):\n"
        "        return [Reject(job, self.options.excuse) for job in events.arrived]\n"
    )
    made = rackcast("simulate jobs nodes --policy late.py:Picky --set excuse=special --out a --all-files")
    assert made.exit_code == 0, made.output
    rackcast("simulate a/bundle.zip --policy late.py:Picky --out b")
    assert "special" in (tmp_path / "b" / "jobs.csv").read_text()
