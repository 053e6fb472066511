import pytest

from scheduler.analysis import waiting
from tests.formats.clusters import at
from tests.making import column, nodes, segments, starts
from tests.policies.slurm.twin import HOUR, PROMPT, conf, run, start, task

# a leaves one of two nodes idle for an hour, and b needs both.
BLOCKED = [task("a", 0, HOUR), task("b", 1, 600, nodes=2)]


def test_a_job_behind_a_blocked_one_waits_for_a_backfill_pass():
    jobs = [*BLOCKED, task("c", 40)]
    assert start(run(jobs, conf(2)), "c") == 60
    assert start(run(jobs, conf(2), bf_interval=100), "c") == 100
    assert start(run(jobs, conf(2), timer_offset=10), "c") == 50


@pytest.mark.parametrize(
    "settings", [{"SchedulerType": "builtin"}, {"bf_interval": -1}, {"bf_max_job_test": 1}]
)
def test_without_backfill_no_job_passes(settings):
    assert start(run([*BLOCKED, task("c", 40)], conf(2), settings=settings), "c") == HOUR + 600


def test_submissions_are_looked_at_every_three_seconds_and_nodes_take_a_moment_to_come_free():
    jobs = [task("a", 0, 10), task("b", 1, 50), task("c", 2)]
    assert starts(run(jobs, conf(2), settings=dict.fromkeys(PROMPT, ""))) == [0, 3, 10.4]


def test_a_job_that_would_delay_a_slot_does_not_start():
    assert start(run([*BLOCKED, task("c", 40, HOUR)], conf(2)), "c") == HOUR + 600


@pytest.mark.parametrize(
    "settings", [{"bf_window": 30}, {"bf_min_age_reserve": 999}, {"bf_min_prio_reserve": 2}]
)
def test_a_job_with_no_slot_is_overtaken(settings):
    assert start(run([*BLOCKED, task("c", 60, HOUR)], conf(2), settings=settings), "b") == HOUR + 60


def test_every_tested_job_gets_a_slot():
    jobs = [task("a", 0, HOUR, nodes=2), task("b", 1, 600, nodes=2), task("c", 2, 600, nodes=3)]
    jobs.append(task("d", 30, 2 * HOUR))
    assert start(run(jobs, conf(3, "NodeName=n4 CPUs=1 RealMemory=1000")), "d") > HOUR


def test_a_slot_claims_the_whole_node():
    # b needs three of the four cores, and c would leave it those.
    jobs = [task("a", 0, HOUR, cores=2), task("b", 1, cores=3), task("c", 2, 2 * HOUR, cores=1)]
    assert starts(run(jobs, conf())) == [0, HOUR, HOUR]


def test_a_slot_begins_with_the_last_end_of_its_batch():
    # The first batch ends by 630 + 30 s, so b is planned for 655 s, and c, which ends at 640 s, may start.
    jobs = [task("a", 0, 600), task("z", 0, 655), task("b", 1, nodes=2), task("c", 30, 610)]
    assert start(run(jobs, conf(3), bf_resolution=1), "c") == 30


def test_only_so_many_jobs_of_a_user_or_an_array_are_tested():
    wide = [task(f"7_{n}", 1, 60, nodes=2, user="ann") for n in range(30)]
    jobs = [BLOCKED[0], *wide, task("c", 30, user="ann")]
    assert start(run(jobs, conf(2), bf_max_job_test=21, bf_node_space_size=99), "c") == 30
    assert start(run(jobs, conf(2), bf_max_job_user=20), "c") > HOUR


def test_a_pass_ends_when_its_table_is_full():
    jobs = [*BLOCKED, task("c", 30)]
    assert [start(run(jobs, conf(2), bf_node_space_size=size), "c") for size in (3, 4)] == [HOUR + 600, 30]


def test_a_deep_job_waits_for_the_pass_over_the_whole_queue():
    site = conf(1, "NodeName=m1 CPUs=4 RealMemory=8000", "PartitionName=other Nodes=m1").replace("ALL", "n1")
    jobs = [task("a", 0, HOUR), task("b", 1), task("c", 2), task("d", 5, queue="other")]
    assert start(run(jobs, site, SchedulerType="builtin"), "d") == 5
    assert start(run(jobs, site, SchedulerType="builtin", default_queue_depth=2), "d") == 60


def test_a_blocked_job_closes_its_partitions_nodes_to_the_others():
    site = conf(
        3, "PartitionName=left Nodes=n[1-2]", "PartitionName=right Nodes=n[2-3]", "SchedulerType=builtin"
    )
    jobs = [task("a", 0, HOUR, queue="left"), task("b", 1, nodes=2, queue="left")]
    jobs += [task("c", 2, 2 * HOUR, queue="right"), task("d", 3, queue="right")]
    result = run(jobs, site)
    assert (starts(result), nodes(result, "c")) == ([0, HOUR, 2, HOUR + 100], [[2]])


def test_a_job_takes_the_first_of_its_partitions_that_has_room():
    site = conf(2, "PartitionName=left Nodes=n1", "PartitionName=right Nodes=n2")
    jobs = [
        task("a", 0, 200, queue="left"),
        task("b", 0, 100, queue="right"),
        task("c", 1, queue="left,right"),
    ]
    result = run(jobs, site)
    assert (start(result, "c"), nodes(result, "c")) == (100, [[1]])


@pytest.mark.parametrize(
    ("lines", "expected"),
    [((), [0, 1, 1]), (("SelectTypeParameters=CR_Core,CR_LLN",), [0, 1, 2])],
)
def test_a_job_gets_the_tightest_node_or_the_emptiest(lines, expected):
    result = run([task("a", cores=2), task("b", 1, cores=3), task("c", 2, cores=1)], conf(3, *lines))
    assert [nodes(result, id)[0][0] for id in "abc"] == expected


def test_the_lowest_weight_comes_first_and_then_the_smallest_run_that_is_enough():
    site = conf(3, "NodeName=m1 CPUs=4 RealMemory=8000 Weight=9", "NodeName=k[1-2] CPUs=4 RealMemory=8000")
    result = run([task("a", nodes=2), task("b", 1, nodes=4)], site)
    assert (nodes(result, "a"), nodes(result, "b")) == ([[4, 5]], [[0, 1, 2, 3]])


def test_a_job_keeps_its_nodes_for_a_while_after_its_limit():
    for run_s, free_s in [(60, 60), (76, 76), (500, 120)]:
        assert start(run([task("a", 0, run_s, limit=60), task("b", 1)], conf()), "b") == free_s
    result = run([task("a", 0, 500, limit=60)], conf(1, "OverTimeLimit=UNLIMITED"))
    assert segments(result, "a") == [("run", 0, 500)]


def reservation(begin, end, more="Flags=MAINT", hosts="n1"):
    return f"ReservationName=r StartTime={at(begin)} EndTime={at(end)} Duration=1\n Nodes={hosts} {more}\n"


def test_only_jobs_that_end_before_a_reservation_start_on_its_nodes():
    result = run([task("a", 0, 601), task("b", 0, 600)], conf(), reservation(600, 900))
    assert starts(result) == [900, 0]
    assert [part.cause for part in waiting.explain(result, 0)] == ["ReqNodeNotAvail"]


def test_a_job_in_a_reservation_waits_for_it_and_that_is_no_wait():
    jobs = [task("a", options="reservation=r"), task("b", 1, options="reservation=r")]
    result = run(jobs, conf(2), reservation(600, 900, "Users=ann", "n2"))
    assert (starts(result), column(result, "wait_s"), nodes(result, "a")) == ([600, 700], [0, 100], [[1]])


def test_a_daily_reservation_comes_every_day_and_rejects_a_longer_job():
    day = 24 * HOUR
    jobs = [task("a", day, 2 * HOUR), task("b", day, day)]
    result = run(jobs, conf(), reservation(9 * day + HOUR, 9 * day + 2 * HOUR, "Flags=DAILY"))
    assert (starts(result), column(result, "state")) == ([day + 2 * HOUR, None], ["done", "rejected"])


def test_a_node_that_was_down_takes_no_new_job_and_nobody_saw_it_coming():
    events = f"NodeName|TimeStart|TimeEnd|State\nn1|{at(50)}|{at(500)}|DRAIN\n"
    assert starts(run([task("a"), task("b", 1)], conf(), events)) == [0, 500]


def test_each_wait_has_slurms_word():
    result = run([task("a"), task("b", 1), task("c", 2)], conf(), batch_sched_delay=3)
    parts = [(part.start_s, part.cause, part.in_the_way) for part in waiting.explain(result, 2)]
    assert parts == [(2, "None", []), (3, "Priority", [1]), (100, "Resources", [1])]
    assert waiting.explain(result, 2)[1].title == "Behind jobs of higher priority (Priority)"
