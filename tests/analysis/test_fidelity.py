import pytest
from msgspec.structs import replace

from scheduler import Workload, simulate
from scheduler.analysis import fidelity
from scheduler.analysis.diagnosis import diagnosis
from tests.formats.clusters import ZERO
from tests.policies.slurm.twin import PROMPT, conf, read, run, task

QOS = "Name|Priority\nnormal|0\n"


def serial(waits, **fields):
    """On one node these wait 0, 100, 200... s. The log records other waits."""
    return [task(n, recorded_start_s=wait, **fields) for n, wait in enumerate(waits)]


@pytest.mark.parametrize(
    ("waits", "grade", "words"),
    [
        (
            [0, 100, 200, 300],
            "close",
            "2 min 30 s for a recorded 2 min 30 s, and job by job the two correlate at 1.00.",
        ),
        ([0, 120, 240, 360], "close", "(17% shorter)"),
        ([0, 150, 300, 450], "rough", "(33% shorter)"),
        ([0, 25, 50, 75], "far", "(300% longer)"),
        ([300, 200, 100, 0], "far", "correlate at -1.00"),
    ],
)
def test_the_verdict_weighs_the_mean_and_the_order(waits, grade, words):
    verdict = fidelity.verdict(run(serial(waits), conf()).summary["fidelity"])
    assert (verdict.grade, words in verdict.sentence) == (grade, True), verdict.sentence


def test_a_log_without_waits_has_no_verdict():
    assert run(serial([0, 0]), conf()).summary["fidelity"] is None
    assert run([task("a")], conf()).summary["fidelity"] is None


def test_it_says_which_partition_is_off():
    site = conf(2, "PartitionName=left Nodes=n1", "PartitionName=right Nodes=n2")
    jobs = serial([0, 100, 200], queue="left")
    jobs += [replace(job, id=f"r{job.id}") for job in serial([0, 900, 1800], queue="right")]
    verdict = fidelity.verdict(run(jobs, site).summary["fidelity"])
    assert [(each["partition"], each["verdict"]) for each in verdict.partitions] == [
        ("left", "close"),
        ("right", "far"),
    ]
    assert "It is off in right." in verdict.sentence


def two_at_a_time(user, **fields):
    return [
        task(f"{user}{n}", cores=1, user=user, qos="normal", recorded_start_s=n // 2 * 100, **fields)
        for n in range(10)
    ]


@pytest.mark.parametrize(
    ("jobs", "expected"),
    [
        (
            two_at_a_time("ann", gpus=1) + two_at_a_time("bob", gpus=1),
            {"qos:normal.MaxTRESPerUser": "gres/gpu=2"},
        ),
        (two_at_a_time("ann"), {"user:ann.GrpTRES": "cpu=2"}),
        (
            [replace(job, user=job.id, account="bio") for job in two_at_a_time("ann")],
            {"account:bio.GrpTRES": "cpu=2"},
        ),
    ],
)
def test_a_missing_limit_is_found_and_trying_it_brings_the_twin_close(jobs, expected):
    site = conf(6, node="Gres=gpu:4")
    advice = diagnosis(run(jobs, site, QOS))[0]
    assert ("waited while nodes were idle" in advice.sentence, advice.settings) == (True, expected)
    mended = run(jobs, site, QOS, settings=advice.settings)
    assert (mended.summary["fidelity"]["verdict"], diagnosis(mended)) == ("close", [])


def advice_for(jobs, *files, **more):
    result = simulate(Workload(tuple(jobs), epoch_s=ZERO), read(*files).site, **{"settings": PROMPT} | more)
    return [(each.sentence, each.settings) for each in diagnosis(result)]


def test_other_causes_are_named():
    assert advice_for(serial([0, 900]), conf(), policy="easy", settings={})[0][1] == {"policy": "slurm"}
    assert "may have been down or reserved" in advice_for(serial([900, 900]), conf(9))[0][0]
    assert "held 12 cores at once where the site has 4" in advice_for(serial([1, 1, 1]), conf())[0][0]
    longer = [*serial([0, 100]), task("z", run=900, recorded_start_s=200)]
    assert advice_for(longer, conf(partition="MaxTime=5"))[0][1] == {"over_limit": "run"}
