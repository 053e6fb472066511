import pytest
from msgspec.structs import replace

from scheduler import InputError, Phase, Processor, PState
from scheduler.model.tariff import Rate, Tariff
from tests.making import column, ends, job, nodes, run, segments, server, starts


def test_a_node_at_200_w_for_10_s_and_then_off_has_used_2000_j():
    result = run([job(1, 0, 10), job(2, 0, 500)], server(2), power_down_after=0)
    assert result.nodes["energy_j"].to_list() == [2000, 200 * 500]


def test_a_job_after_a_wake_up_runs_as_long_as_one_before_it():
    result = run([job(1), job(2, 1000)], server(down=5, up=30), power_down_after=60)
    assert segments(result, 2) == [("run", 1030, 1130)]
    # Two runs, the idle minute, and both transitions.
    assert result.summary["energy_j"] == 2 * 200 * 100 + 100 * 60 + 150 * (5 + 30)


def test_a_node_that_is_falling_asleep_must_get_there_before_it_wakes():
    assert starts(run([job(1), job(2, 101)], server(down=5, up=30), power_down_after=0)) == [0, 135]


def test_transitions_can_be_free_as_in_dcworms():
    result = run([job(1), job(2, 1000)], server(down=5, up=30), power_down_after=0, transitions=False)
    assert (starts(result), result.summary["energy_j"]) == ([0, 1000], 2 * 200 * 100)


def test_nodes_that_are_on_are_used_before_one_is_woken():
    jobs = [job(1, 0, 10), job(2, 0, 100), job(3, 105)]
    result = run(jobs, server(2, up=30), power_down_after=20)
    assert (starts(result)[2], nodes(result, 3)) == (105, [[1]])


def test_the_standby_pool_stays_on_and_is_refilled():
    jobs = [job(1, 0, 10), job(2, 500, 900), job(3, 600), job(4, 601)]
    assert column(run(jobs, server(3, up=30), power_down_after=0, standby_nodes=1), "wait_s") == [0, 0, 0, 29]


@pytest.mark.parametrize("policy", ["easy", "conservative"])
def test_nodes_are_woken_in_time_for_the_first_waiting_job(policy):
    assert starts(
        run([job(1, 0, 500), job(2, 50, width=2)], server(2, up=30), policy, power_down_after=0)
    ) == [0, 500]


def test_nodes_are_woken_in_time_for_a_reservation():
    result = run([job(1, 0, 10), job(2, 20, start_s=1000)], server(up=30), power_down_after=0)
    assert result.schedule.node_states.filter(target="ON").select("start_s", "end_s").rows() == [(970, 1000)]


def test_half_the_frequency_doubles_the_run_and_its_limit_and_saves_power():
    result = run([job(1), job(2, run=300, limit=100)], server(2), pstate=1)
    assert (ends(result), column(result, "state")) == ([200, 200], ["done", "killed"])
    assert result.summary["peak_power_w"] == 2 * 140


def test_only_the_cpu_share_of_a_phase_stretches():
    phased = job(1, run=None, limit=None, phases=(Phase(100, cpu=25), Phase(100, cpu=0)))
    assert ends(run([phased], server(), pstate=1)) == [100 * (0.75 + 0.25 * 2) + 100]


def test_a_sleep_state_with_speed_0_is_never_run_in():
    cpu = Processor(idle_w=0, pstates=(PState("P0", 100, 2000), PState("sleep", 0, 0)))
    result = run([job(1)], replace(server(), processors=(cpu,)), pstate=1)
    assert (ends(result), result.summary["energy_j"]) == ([100], 200 * 100)


def test_jobs_wait_at_the_cap():
    result = run([job(n) for n in range(3)], server(3), power_cap=500)
    assert (starts(result), result.summary["peak_power_w"]) == ([0, 0, 100], 500)


def test_jobs_can_slow_down_at_the_cap_instead():
    result = run([job(n) for n in range(3)], server(3), power_cap=540, at_cap="slow")
    assert (ends(result), result.summary["peak_power_w"]) == ([100, 100, 200], 540)


def test_backfilling_leaves_the_head_its_watts():
    jobs = [job(1), job(2, 1, width=2), job(3, 2, 500), job(4, 3, 50)]
    assert starts(run(jobs, server(4), power_cap=600)) == [0, 100, 200, 3]


def test_a_job_that_alone_would_pass_the_cap_is_rejected():
    assert "would add 200 W" in column(run([job(1, width=2)], server(2), power_cap=350), "reason")[0]


def test_a_cap_below_the_idle_draw_is_refused():
    with pytest.raises(InputError, match="below the 200 W"):
        run([job(1)], server(2), power_cap=150)


NIGHTS = Tariff((Rate(0, 0.3, 100), Rate(1000, 0.1, 400), Rate(2000, 0.3, 50)), period_s=3000)


def test_flexible_jobs_move_to_cheaper_or_cleaner_hours():
    jobs = [job(1, due_s=2500), job(2, due_s=1050), job(3)]
    assert starts(run(jobs, server(3), tariff=NIGHTS, shift="cost")) == [1000, 950, 0]
    assert starts(run(jobs, server(3), tariff=NIGHTS, shift="co2")) == [2000, 0, 0]
    assert starts(run(jobs, server(3), tariff=NIGHTS, shift="cost", shift_by="1h"))[2] == 1000


def test_shifting_needs_a_tariff():
    with pytest.raises(InputError, match="needs a tariff"):
        run([job(1)], 1, shift="cost", price=0.2)


@pytest.mark.parametrize("policy", ["fcfs", "easy", "conservative", "haizea"])
@pytest.mark.parametrize("limit", [110, 400, 9000])
def test_a_node_that_comes_free_is_taken_if_that_is_sooner_than_a_boot(policy, limit):
    result = run([job(1, 0, 110, limit=limit), job(2, 100)], server(2, up=600), policy, power_down_after=0)
    assert starts(result) == [0, 110]


def test_without_backfilling_nobody_passes_a_job_that_waits_for_a_boot():
    jobs = [job(1, 0, 110), job(2, 100, width=2), job(3, 101, 10)]
    assert starts(run(jobs, server(2, up=600), "fcfs", power_down_after=0)) == [0, 700, 800]


def test_a_tariff_that_does_not_cover_the_workload_is_noted():
    short = Tariff((Rate(0, 1), Rate(50, 2)))
    assert not any("tariff" in note for note in run([job(1)], 1, tariff=short).notes)
    assert any("after the tariff ends" in note for note in run([job(1, 9)], 1, tariff=short).notes)
