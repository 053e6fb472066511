import pytest

from tests.making import column, segments
from tests.policies.slurm.twin import conf, logged, replay, run, start, task

TIERS = ("PreemptType=preempt/partition_prio", "PartitionName=top Nodes=ALL PriorityTier=2")
JOBS = [task("low", 0, 1000), task("high", 100, 50, queue="top")]
QOS = "Name|Priority|Preempt|GraceTime\nnormal|5||\nspare|0||00:00:20\nurgent|9|normal,spare|\n"


def test_a_requeued_job_is_barred_for_two_minutes_and_starts_from_nothing_at_the_next_full_pass():
    result = run(JOBS, conf(1, *TIERS, "PreemptMode=REQUEUE"))
    assert (start(result, "high"), segments(result, "low")) == (101, [("run", 0, 101), ("run", 240, 1240)])


@pytest.mark.parametrize("lines", [["PreemptMode=CANCEL"], ["PreemptMode=REQUEUE", "JobRequeue=0"]])
def test_a_job_that_may_not_be_requeued_is_killed(lines):
    result = run(JOBS, conf(1, *TIERS, *lines))
    assert result.jobs.select("state", "end_s", "reason").row(0) == (
        "killed",
        101,
        "was preempted by job high",
    )


def test_a_suspended_job_goes_on_where_it_stopped():
    result = run(JOBS, conf(1, *TIERS, "PreemptMode=SUSPEND,GANG"))
    assert [part[1:] for part in segments(result, "low") if part[0] == "run"] == [(0, 101), (151, 1050)]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"PreemptMode": "OFF"}, 1000),
        ({"partition:batch.PreemptMode": "OFF"}, 1000),
        ({"partition:top.PriorityTier": 1}, 1000),
        ({"partition:batch.GraceTime": 30}, 130),
        ({"PreemptExemptTime": 5}, 301),
    ],
)
def test_what_delays_or_stops_a_preemption(settings, expected):
    assert start(run(JOBS, conf(1, *TIERS, "PreemptMode=CANCEL"), settings=settings), "high") == expected


def test_nobody_is_preempted_for_a_job_that_fits():
    assert run(JOBS, conf(2, *TIERS, "PreemptMode=CANCEL")).summary["killed"] == 0


def test_the_lowest_qos_goes_first_and_only_the_jobs_that_are_needed():
    jobs = [
        task("a", 0, 999, qos="normal"),
        task("b", 0, 999, 1, qos="spare"),
        task("c", 0, 999, 3, qos="urgent"),
    ]
    jobs += [task("d", 0, 999, qos="spare"), task("e", 100, qos="urgent")]
    result = run(jobs, conf(3, "PreemptType=preempt/qos", "PreemptMode=CANCEL", "SchedulerType=builtin"), QOS)
    assert (column(result, "state"), start(result, "e")) == (["done", "done", "done", "killed", "done"], 120)


def test_a_logs_preempted_attempts_are_one_job_again():
    rows = [logged(1, 0, 30, State="PREEMPTED"), logged(1, 200, 60), logged(2, 10, 20)]
    assert replay(rows, conf()).jobs.select("job_id", "start_s", "end_s").rows() == [
        ("1", 0, 60),
        ("2", 60, 80),
    ]
