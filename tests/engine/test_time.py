import pytest

from scheduler import InputError, Node, Phase, Processor, Site, Workload
from scheduler.model.workload import After, Parent
from tests.making import column, ends, job, run, starts


def test_ends_come_before_arrivals_even_with_fractions():
    assert starts(run([job(1, 0.1, 0.2), job(2, 0.3, immediate=True)], 1)) == [0.1, 0.3]


def test_arrivals_need_not_be_sorted_and_ties_go_by_file_order():
    assert starts(run([job("c", 5), job("b", 0), job("a", 0)], 1)) == [200, 0, 100]


def test_a_job_of_no_length_waits_for_its_cores_and_frees_them_at_once():
    assert ends(run([job(1), job(2, run=0, limit=None), job(3)], 1)) == [100, 100, 200]


def test_a_job_is_killed_at_its_limit_and_a_missing_limit_never_kills():
    result = run([job(1, limit=40), job(2, limit=None), job(3, limit=100)], 3)
    assert ends(result) == [40, 100, 100]
    assert column(result, "state") == ["killed", "done", "done"]


def test_an_empty_workload_gives_an_empty_result():
    assert run([], 1).summary["jobs"] == 0


def speeds(*each, **fields):
    return Site(tuple(Node(processors=(Processor(speed=speed),)) for speed in each), **fields)


def test_run_time_scales_with_the_rounded_mean_speed():
    # 1000 s at speed 2000, on speeds 1000 and 2501: the mean is 1751, and 1142.2 s round to 1142.
    assert ends(run([job(1, 0, 1000, 2, reference_speed=2000)], speeds(1000, 2501))) == [1142]


def test_on_faster_hardware_a_job_gets_all_of_its_limit():
    jobs = [job(1, run=150, limit=100, reference_speed=1), job(2, run=300, limit=100, reference_speed=1)]
    result = run(jobs, speeds(2, 2))
    assert (ends(result), column(result, "state")) == ([75, 100], ["done", "killed"])


def test_phases_scale_only_where_the_site_knows_their_hardware():
    phased = job(1, run=None, limit=None, phases=(Phase(100, reference="old"), Phase(100, reference="odd")))
    result = run([phased], speeds(4, reference_speeds={"old": 1}))
    assert ends(result) == [25 + 100]
    assert any("odd" in note for note in result.notes)


def test_a_job_held_by_its_earliest_start_blocks_nobody_and_keeps_its_place():
    assert starts(run([job(1, earliest_s=50), job(2, 1), job(3, 2)], 1, "fcfs")) == [101, 1, 201]


def after(*terms, mode="all"):
    return After(tuple(Parent(term) if isinstance(term, str) else term for term in terms), mode)


def test_all_any_and_nested_parents():
    parents = [job("a", run=10), job("b", run=20), job("c", run=30)]
    terms = [after("a", "b"), after("b", "c", mode="any"), after("c", after("a", "b"), mode="any")]
    children = [job(n, after=term) for n, term in enumerate(terms)]
    assert starts(run(parents + children, 6))[3:] == [20, 20, 20]


@pytest.mark.parametrize(
    ("state", "if_done", "if_killed"),
    [("submitted", 5, 5), ("started", 8, 8), ("ended", 108, 48), ("done", 108, None), ("failed", None, 48)],
)
def test_trigger_states(state, if_done, if_killed):
    for limit, expected in ((100, if_done), (40, if_killed)):
        jobs = [
            job("parent", 5, limit=limit, earliest_s=8),
            job("child", after=after(Parent("parent", state))),
        ]
        assert starts(run(jobs, 2))[1] == expected


def test_a_failed_parent_skips_all_its_descendants():
    result = run([job("a", width=9), job("b", after=after("a")), job("c", after=after("b"))], 1)
    assert column(result, "state") == ["rejected", "skipped", "skipped"]
    assert column(result, "reason")[2] == "its parent b did not finish"


def test_a_cycle_is_an_error_that_names_it():
    with pytest.raises(InputError, match=r"cycle: (a -> b -> a|b -> a -> b)"):
        Workload((job("a", after=after("b")), job("b", after=after("a"))))


def test_a_reference_speed_on_a_site_without_speeds_is_noted():
    assert any("2000 times as long" in note for note in run([job(1, reference_speed=2000)], 1).notes)
