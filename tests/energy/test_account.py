import pytest
from msgspec.structs import replace

from scheduler.analysis.breakdown import energy_by
from scheduler.model.site import Cooling, Fans, Group, Node, PowerState, Processor, PState, Site
from scheduler.model.workload import Phase, Tasks, Workload
from scheduler.simulation import simulate
from tests.analysis.handmade import CARD, CHIP, Plan, job, node


def split(result):
    return tuple(result.summary[f"{part}_energy_j"] for part in ("jobs", "idle", "overhead"))


def test_a_node_at_200_watts_for_10_seconds_and_then_off_has_used_2000_joules():
    site = Node(count=2, states=(PowerState("ON", 200), PowerState("OFF", 0)))
    result = Plan(site, job("a", 100)).run("a", 0, 100, (1, 2)).down(0, 10).result()
    assert result.nodes.rows() == [(2000, 0, 90), (20_000, 100, 0)]


def test_power_follows_a_jobs_phases():
    plan = Plan(node(), job("a", tasks=4, phases=(Phase(20, cpu=10), Phase(30, cpu=90))))
    loads = [{"end_s": 20, "phase": 0, "cpu": 0.1}, {"start_s": 20, "phase": 1, "cpu": 0.9}]
    result = plan.run("a", 0, 50, (0, 4), loads=loads).result()
    assert result.power["total_w"].to_list() == pytest.approx([128, 192, 192])
    assert (result.summary["energy_j"], result.summary["peak_power_w"]) == pytest.approx(
        (128 * 20 + 192 * 30, 192)
    )


def test_a_slower_pstate_takes_longer_at_less_power():
    result = Plan(node(), job("a", tasks=4)).run("a", 0, 20, (0, 4), pstate=1, work_s=10).result()
    assert result.summary["energy_j"] == 140 * 20


def test_a_sleep_state_of_speed_zero_gives_no_nan():
    chip = replace(CHIP, pstates=(*CHIP.pstates, PState("sleep", 2, 0)))
    plan = Plan(node(processors=(chip,)), job("a", tasks=4)).run("a", 0, 20, (0, 4), pstate=2, work_s=10)
    assert plan.result().summary["energy_j"] == 140 * 20


def test_jobs_on_one_node_split_its_whole_draw_by_held_cores():
    plan = Plan(node(), job("a", 20, user="genomics"), job("b", tasks=2, user="climate"))
    result = plan.run("a", 0, 20, (0, 1)).run("b", 0, 10, (1, 3)).result()
    assert result.jobs["energy_j"].to_list() == pytest.approx([1800 / 3 + 1400, 1800 * 2 / 3])
    assert energy_by(result, "user").rows() == [
        ("genomics", 1, pytest.approx(2000)),
        ("climate", 1, pytest.approx(1200)),
    ]


def test_a_range_of_cores_may_begin_and_end_inside_nodes():
    result = Plan(node(count=5), job("a", tasks=11)).run("a", 0, 10, (3, 14)).result()
    assert result.nodes["energy_j"].to_list() == [1400, 2000, 2000, 1600, 1200]
    assert split(result) == (7000, 1200, 0)


def test_part_of_a_core_draws_its_part():
    plan = Plan(node(), job("a", tasks=Tasks(cores=0.25))).run("a", 0, 10, (1.5, 1.75), placed=[(0, 1, 0, 1)])
    assert plan.result().summary["peak_power_w"] == 125


def test_each_core_draws_what_its_own_processor_does():
    hungry = Processor(cores=2, idle_w=10, pstates=(PState("P0", 110),))
    plan = Plan(node(processors=(CHIP, hungry)), job("a", tasks=2)).run("a", 0, 10, (3, 5))
    assert plan.result().power.row(0, named=True)["processors_w"] == 30 + 20 + 50


def test_a_curve_is_read_at_the_load_of_all_jobs_on_the_node():
    plan = Plan(node(curve_w=(50, 150, 190)), job("a", 20), job("b", tasks=2))
    result = plan.run("a", 0, 20, (0, 1)).run("b", 0, 10, (1, 3)).result()
    assert result.power["nodes_w"].to_list() == result.power["total_w"].to_list() == [170, 100, 100]


def test_enclosures_and_transitions_are_overhead_and_a_wake_up_costs_the_job_nothing():
    site = Site((Group((node(),), watts=7),))
    plan = Plan(site, job("a", tasks=4), job("b", submit_s=45, tasks=4)).run("a", 0, 10, (0, 4))
    plan.down(0, 10, 15, "ON", "OFF").down(0, 15, 45).down(0, 45, 65, "OFF", "ON").run("b", 65, 75, (0, 4))
    result = plan.result()
    assert result.power["total_w"].to_list() == [207, 117, 17, 157, 207, 207]
    assert result.jobs.select("run_s", "energy_j").rows() == [(10, 2000), (10, 2000)]
    assert split(result) == (4000, 30 * 10, 5 * 110 + 20 * 150 + 75 * 7)


@pytest.mark.parametrize(("fans", "watts"), [(True, 14), (False, 0)])
def test_fans_follow_the_load_unless_they_are_left_out(fans, watts):
    plan = Plan(node(fans=Fans(0.01, 0.03, 4, 24)), job("a", tasks=2), fans=fans)
    assert plan.run("a", 0, 10, (0, 2)).result().power.select("fans_w", "total_w").row(0) == (
        watts,
        160 + watts,
    )


def test_a_gpus_draw_goes_to_its_holders_and_that_of_a_free_one_to_idle():
    jobs = job("a", tasks=Tasks(gpus=0.5)), job("b", tasks=Tasks(gpus=0.25)), job("c", tasks=2)
    plan = Plan(node(gpus=(CARD,)), *jobs).run("c", 0, 10, (2, 4))
    plan.run("a", 0, 10, (0, 1), placed=[(0, 1, 0, 1)], units=[(0, "gpu", 1, 0.5)])
    plan.run("b", 0, 10, (1, 2), placed=[(0, 1, 0, 1)], units=[(0, "gpu", 1, 0.25)], gpu=0.2)
    result = plan.result()
    assert result.jobs["energy_j"].to_list() == pytest.approx(
        [500 + 1000 + 500 * 2 / 3, 500 + 100 + 500 / 3, 1000]
    )
    assert (result.summary["gpu_energy_j"], result.summary["idle_energy_j"]) == pytest.approx((2100, 500))
    assert (result.summary["gpu_utilization"], result.summary["gpu_load"]) == pytest.approx((0.375, 0.275))


def test_a_simulated_job_after_a_wake_up_runs_as_long_as_one_before_it():
    workload = Workload((job("a", tasks=4), job("b", submit_s=45, tasks=4)))
    result = simulate(workload, Site((node(),)), policy="fcfs", settings={"power_down_after": 0})
    assert result.jobs.select("start_s", "run_s", "energy_j").rows() == [(0, 10, 2000), (65, 10, 2000)]
    assert result.summary["energy_j"] == 4000 + 5 * 110 + 30 * 10 + 20 * 150


def test_cooling_is_kept_apart_from_the_equipments_energy_but_is_paid_for():
    site = Site((node(),), cooling=Cooling(cop=4, fixed_w=10))
    summary = Plan(site, job("a", 3600, tasks=4), price=2).run("a", 0, 3600, (0, 4)).result().summary
    assert (summary["energy_j"], summary["peak_power_w"]) == (200 * 3600, 200)
    assert (summary["facility_energy_j"], summary["pue"], summary["cost"]) == pytest.approx(
        (260 * 3600, 1.3, 0.52)
    )


def test_energy_covers_first_submission_to_last_end():
    plan = Plan(node(count=2), job("a", submit_s=100)).run("a", 110, 120, (0, 1)).down(1, 0, 105).down(1, 130)
    assert split(plan.result()) == (1400, 1200 + 5 * 10 + 15 * 120, 0)
