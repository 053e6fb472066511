import pytest

from scheduler.analysis import waiting
from tests.making import column, starts
from tests.policies.slurm.twin import HOUR, conf, run, task

SITE = conf(4, node="Gres=gpu:a100:2")
TREE = """Cluster - 'lab'
Parent - 'root'
Account - 'science'
Parent - 'science'
Account - 'bio'
Account - 'geo'
Parent - 'bio'
User - 'ann'
User - 'bob'
Parent - 'geo'
User - 'gus'
"""
QOS = "Name|Priority\nnormal|0\npart|0\n"
# Each has 2 cores, 1,000 MB and a GPU.
JOBS = [
    task(f"{user}{n}", cores=2, memory=1000, gpus=1, user=user, account=account, qos="normal")
    for user, account in [("ann", "bio"), ("bob", "bio"), ("gus", "geo")]
    for n in (1, 2)
]
EACH_USER = [0, 100, 0, 100, 0, 100]
EACH_ACCOUNT = [0, 0, 100, 100, 0, 0]
ALL = [0, 0, 0, 100, 100, 100]


def limited(settings, jobs=JOBS):
    return run(jobs, SITE, TREE, QOS, settings=settings)


@pytest.mark.parametrize(
    ("name", "value", "expected", "reason"),
    [
        ("qos:normal.MaxJobsPerUser", 1, EACH_USER, "QOSMaxJobsPerUserLimit"),
        ("qos:normal.MaxTRESPerUser", "cpu=3", EACH_USER, "QOSMaxCpuPerUserLimit"),
        ("qos:normal.MaxTRESPU", "gres/gpu=1", EACH_USER, "QOSMaxGRESPerUser"),
        ("qos:normal.MaxTRESPerUser", "mem=1G", EACH_USER, "QOSMaxMemoryPerUser"),
        ("qos:normal.MaxJobsPerAccount", 2, EACH_ACCOUNT, "MaxJobsPerAccount"),
        ("qos:normal.MaxTRESPerAccount", "node=1", EACH_ACCOUNT, "MaxNodePerAccount"),
        ("qos:normal.GrpJobs", 3, ALL, "QOSGrpJobsLimit"),
        ("qos:normal.GrpTRES", "billing=6", ALL, "QOSGrpBilling"),
        ("qos:normal.GrpTRESRunMins", "cpu=10", ALL, "QOSGrpCPURunMinutesLimit"),
        ("account:science.MaxJobs", 1, EACH_USER, "AssocMaxJobsLimit"),
        ("account:science.GrpTRES", "cpu=6", ALL, "AssocGrpCpuLimit"),
        ("account:bio.GrpJobs", 2, EACH_ACCOUNT, "AssocGrpJobsLimit"),
        ("user:ann.GrpTRES", "gres/gpu=1", [0, 100, 0, 0, 0, 0], "AssocGrpGRES"),
    ],
)
def test_a_limit_holds_its_own_jobs_and_no_others(name, value, expected, reason):
    result = limited({name: value})
    assert starts(result) == expected
    assert waiting.totals(result)["cause"].to_list() == [reason]


@pytest.mark.parametrize(
    ("settings", "at_once"),
    [
        ({"account:science.MaxJobs": 1, "account:bio.MaxJobs": 2}, 5),
        ({"account:science.MaxJobs": 2, "user:ann.MaxJobs": 1}, 5),
        ({"user:ann.MaxJobs": 1, "qos:normal.MaxJobsPerUser": 2}, 6),
        ({"account:bio.GrpJobs": 1, "qos:normal.GrpJobs": 5}, 5),
        ({"account:bio.GrpJobs": 3, "account:science.GrpJobs": 4}, 4),
        ({"partition:batch.QOS": "part", "qos:part.MaxJobsPerUser": 2, "qos:normal.MaxJobsPerUser": 1}, 6),
        (
            {
                "partition:batch.QOS": "part",
                "qos:part.MaxJobsPU": 2,
                "qos:normal.MaxJobsPU": 1,
                "qos:normal.Flags": "OverPartQOS",
            },
            3,
        ),
        ({"qos:normal.GrpJobs": 1, "AccountingStorageEnforce": "associations"}, 6),
    ],
)
def test_the_first_that_sets_a_limit_wins_even_if_a_later_one_is_tighter(settings, at_once):
    assert starts(limited(settings)).count(0) == at_once


def test_time_that_has_run_off_no_longer_counts_toward_run_minutes():
    jobs = [task(id, 0, HOUR, cores=1, user="ann", account="bio") for id in "ab"]
    assert starts(limited({"account:bio.GrpTRESRunMins": "cpu=90"}, jobs)) == [0, HOUR / 2]


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("partition:batch.MaxTime", 1, "above MaxTime=00:01:00 of partition:batch"),
        ("partition:batch.MaxNodes", 1, "more than MaxNodes=1"),
        ("partition:batch.MinNodes", 3, "fewer than MinNodes=3"),
        ("partition:batch.AllowQOS", "part", "AllowQOS keeps it out"),
        ("partition:batch.DenyAccounts", "science", "DenyAccounts keeps it out"),
        ("qos:normal.MaxWall", "1:30", "MaxWallDurationPerJob=00:01:30 of qos:normal"),
        ("qos:normal.MaxTRESPerUser", "cpu=7", "MaxTRESPerUser=cpu=7"),
        ("qos:normal.MinTRES", "gres/gpu=1", "MinTRESPerJob=gres/gpu=1"),
        ("account:bio.MaxTRESPerNode", "cpu=3", "MaxTRESPerNode=cpu=3 of account:bio"),
        ("user:ann.MaxTRESMins", "cpu=13", "MaxTRESMinsPerJob=cpu=13 of user:ann"),
    ],
)
def test_a_job_that_could_never_start_is_rejected_with_the_limit_unless_such_jobs_may_run(
    name, value, reason
):
    jobs = [task("a", nodes=2, user="ann", account="bio", qos="normal")]
    assert reason in column(limited({name: value}, jobs), "reason")[0]
    assert starts(limited({name: value, "over_limit": "run"}, jobs)) == [0]


def test_a_flag_lifts_the_partitions_time_limit():
    settings = {"partition:batch.MaxTime": 1, "qos:normal.Flags": "PartitionTimeLimit"}
    assert starts(limited(settings)) == [0] * 6


def test_with_assoc_limit_stop_a_held_job_holds_back_the_rest():
    settings = {"user:ann.MaxJobs": 1, "SchedulerType": "builtin", "assoc_limit_stop": "yes"}
    assert starts(limited(settings)) == [0, *[100] * 5]


def test_the_bottleneck_offers_twice_the_limit():
    result = limited({"qos:normal.MaxTRESPerUser": "cpu=64,gres/gpu=1"})
    found = waiting.bottleneck(result, waiting.totals(result))
    assert found.settings == {"qos:normal.MaxTRESPerUser": "cpu=64,gres/gpu=2"}
    assert waiting.explain(result, 1)[0].in_the_way == [0]
