import pytest
from click.testing import CliRunner

from dashboard.cli import main
from tests.runs.twin_files import archive


@pytest.fixture
def rackcast(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, **options):
        (tmp_path / "twin.tar.gz").write_bytes(archive(**options))
        done = CliRunner().invoke(main, [words[0], "twin.tar.gz", *words[1:]])
        assert done.exit_code == 0, done.output
        return " ".join(done.output.split())

    return run


def test_a_what_if_prints_its_twins_verdict_and_the_lines(rackcast):
    output = rackcast("simulate", "--set", "qos:normal.MaxTRESPerUser=gres/gpu=5", "--set", "bf_window=60")
    assert "Without this run's changes, the twin is close to the log." in output
    assert "SchedulerParameters=bf_window=60" in output
    assert "sacctmgr modify qos where name=normal set MaxTRESPerUser=gres/gpu=5" in output


def test_a_twin_that_is_far_off_prints_the_option_to_try(rackcast):
    assert "Try these limits: --set qos:normal.MaxTRESPerUser=gres/gpu=2" in rackcast("simulate", limit="")


def test_explain_gives_slurms_reason_and_the_priority(rackcast):
    output = rackcast("explain", "--job", "12")
    assert "(QOSMaxGRESPerUser) (in the way: 10, 11)" in output
    assert "Its priority as it started was" in output
