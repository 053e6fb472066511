import random
import sqlite3
from contextlib import closing, suppress

import pytest

from scheduler import Workload, simulate
from scheduler.analysis import database, events
from scheduler.model.errors import InputError
from scheduler.model.workload import After, Parent
from tests.making import hosts, job, run, server
from tests.policies.randomly import a_scenario


def story(result, about=""):
    log = events.log(result)
    log = events.matching(result, log, about) if about else log
    ids, names = result.jobs["job_id"], result.inventory.names
    return [(t, event, names[node] if row is None else ids[row]) for t, event, row, _, node, _ in log.rows()]


def test_at_one_instant_a_job_ends_before_the_next_starts_but_never_before_its_own_start():
    assert story(run([job("a", 0, 10), job("b", 5, 0, limit=5), job("wide", 7, width=2)], 1)) == [
        (0, "JOBSUBMIT", "a"),
        (0, "JOBSTART", "a"),
        (5, "JOBSUBMIT", "b"),
        (7, "JOBSUBMIT", "wide"),
        (7, "JOBREJECT", "wide"),
        (10, "JOBEND", "a"),
        (10, "JOBSTART", "b"),
        (10, "JOBEND", "b"),
    ]


def test_jobs_are_cancelled_with_the_ancestor_that_was_killed():
    jobs = [job("c", after=After((Parent("b"),))), job("b", after=After((Parent("a"),))), job("a", limit=30)]
    assert {(time, who) for time, event, who in story(run(jobs, 1)) if event == "JOBCANCEL"} == {
        (30, who) for who in "abc"
    }


def test_an_outage_requeues_a_job_from_its_checkpoint():
    assert story(run([job("a")], 1, outages="node_0 at 50s for 10s", checkpoint_every=20))[2:] == [
        (40, "JOBCHECKPOINT", "a"),
        (50, "JOBPREEMPT", "a"),
        (50, "NODEDOWN", "node_0"),
        (60, "NODEUP", "node_0"),
        (60, "JOBSTART", "a"),
        (120, "JOBEND", "a"),
    ]


def test_a_job_that_dies_with_its_node_has_failed():
    assert (50, "JOBFAILURE", "a") in story(
        run([job("a")], 1, outages="node_0 at 50s for 10s", max_requeues=0)
    )


def test_a_node_is_powered_off_once_and_on_when_it_has_booted():
    result = run([job("a", 0, 10), job("b", 100, 10)], server(down=5, up=20), power_down_after=30)
    assert [each for each in story(result) if each[2] == "node_0" and each[0] <= 130] == [
        (40, "NODEPOWEROFF", "node_0"),
        (120, "NODEPOWERON", "node_0"),
    ]


def test_a_suspended_job_is_preempted_and_resumes():
    jobs = [job("a", memory=320), job("booked", 0, 20, start_s=50, memory=320)]
    result = run(jobs, hosts(1, memory=1024), "haizea", suspension="all", suspend_rate=32, resume_rate=32)
    assert story(result, "A")[2:4] == [(40, "JOBPREEMPT", "a"), (80, "JOBRESUME", "a")]


def test_a_nodes_events_include_its_triggers_and_the_jobs_on_it():
    result = run([job("cpu"), job("gpu", gpus=1)], hosts(2, gpus=1), triggers="gpu_util > 90 for 30s record")
    assert story(result, "node_1") == [
        (0, "JOBSTART", "gpu"),
        (30, "TRIGTHRESHOLD", "node_1"),
        (100, "JOBEND", "gpu"),
    ]


@pytest.fixture
def query(tmp_path):
    def written(jobs, site, sql):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.sqlite"
        database.write(run(jobs, site), Workload(tuple(jobs)), path)
        with closing(sqlite3.connect(path)) as connection:
            return connection.execute(sql).fetchall()

    return written


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            "SELECT ID, ConfiguredProcessors, ConfiguredMemory, ConfigGres, TotalNodeActiveTime, "
            "TotalNodeUpTime, TotalTimeTracked FROM Nodes",
            [("node_0", 4, 8000, "gpus:2", 60, 60, 60), ("node_1", 4, 8000, "gpus:2", 0, 60, 60)],
        ),
        (
            "SELECT ID, OwnerGroup, UsedWalltime, RequestedMaxWalltime, ProcessorCount, PSDedicated "
            "FROM Jobs",
            [("x'); --", "vision", 60, 90, 4, 240)],
        ),
        ("SELECT * FROM Requests", [("x'); --", 0, None, 2, 2, 500, "gpus:1")]),
        ("SELECT EventTime, EventType FROM Events", [(0, "JOBSUBMIT"), (0, "JOBSTART"), (60, "JOBEND")]),
        (
            "SELECT NodeID, avg(Value) FROM GenericMetrics WHERE Name = 'gpu1_power' GROUP BY NodeID",
            [("node_0", 250), ("node_1", 50)],
        ),
    ],
)
def test_the_database_has_moabs_tables(query, sql, expected):
    jobs = [job("x'); --", run=60, limit=90, width=2, cores=2, memory=500, gpus=1, group="vision")]
    assert query(jobs, hosts(2, cores=4, memory=8000, gpus=2), sql) == expected


@pytest.mark.parametrize("jobs", [[], [job(1, width=9)]])
def test_a_run_in_which_nothing_ran_still_has_every_table(query, jobs):
    names = query(jobs, hosts(1, gpus=1), "SELECT name FROM sqlite_master")
    assert [name for (name,) in names] == ["Nodes", "Jobs", "Requests", "Events", "GenericMetrics"]


@pytest.mark.parametrize("seed", range(12))
def test_in_any_scenario_each_job_is_submitted_first_and_ends_once(seed, tmp_path):
    dice, result = random.Random(seed), None
    while result is None:
        with suppress(InputError):  # Some random settings do not go together.
            result = simulate(**(scenario := a_scenario(dice)))
    log = events.log(result)
    assert log["time_s"].is_sorted()
    endings = {"JOBEND", "JOBCANCEL", "JOBFAILURE", "JOBREJECT"}
    lives = log.drop_nulls("job").group_by("job").agg("event")["event"].to_list()
    assert len(lives) == len(result.jobs)
    for life in lives:
        assert (life[0], life[-1] in endings, sum(event in endings for event in life)) == (
            "JOBSUBMIT",
            True,
            1,
        )
    database.write(result, scenario["workload"], tmp_path / "run.sqlite")
