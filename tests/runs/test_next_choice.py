"""What the form shows is what runs: no earlier change undoes a later choice, and the name says so once."""

import pytest

from dashboard.runs.models import Run
from tests.dashboard_actions import SITE, ask, html, run_of, stored, words, work
from tests.runs.test_form import filled_in, redrawn
from tests.runs.test_slurm import started
from tests.studies.actions import study_of, sweep, table, what_if, work_off


@pytest.fixture
def fcfs(web):
    return work(run_of(ask(web, stored(web), policy="fcfs")))


@pytest.fixture(params=["redrawn", "at once"])
def again(web, request):
    """Run again with these fields changed, after the form has answered to them or before."""

    def run_again(run, **fields):
        data = filled_in(web.get(f"/runs/new?again={run.pk}")) | fields
        return work(run_of(web.post("/runs/new", redrawn(web, data) if request.param == "redrawn" else data)))

    return run_again


def test_trying_easy_from_fcfs_is_easy_and_the_next_policy_runs(web, fcfs, again):
    easy = what_if(web, fcfs, backfill="easy")
    assert (easy.name, easy.policy, easy.overrides) == ("three · EASY backfilling", "easy", {})
    run = again(easy, policy="conservative")
    assert (run.name, run.resolved["backfill"]) == ("three · Conservative backfilling", "conservative")


def test_a_policy_takes_back_its_own_settings_and_leaves_the_others(web, fcfs, again):
    changed = what_if(web, fcfs, backfill="greedy", placement="fullest", load="2")
    run = again(changed, policy="moab")
    assert [run.resolved[name] for name in ("backfill", "placement", "load")] == ["easy", "last", 2]
    assert run.name == what_if(web, changed, policy="moab").name == "three · Load 2 · Moab"


def test_a_setting_typed_with_the_new_policy_stays(web, fcfs, again):
    run = again(what_if(web, fcfs, backfill="greedy"), policy="moab", **{"set-backfill": "conservative"})
    assert (run.policy, run.resolved["backfill"]) == ("moab", "conservative")


def test_the_form_says_which_change_gave_way(web, fcfs):
    data = filled_in(web.get(f"/runs/new?again={what_if(web, fcfs, backfill='greedy').pk}"))
    page = web.post("/runs/new", data | {"policy": "easy"}, headers={"HX-Request": "true"})
    assert "Backfilling now follows your new choice" in words(page)


def test_the_number_of_nodes_that_is_typed_is_simulated(web, again):
    four = work(run_of(ask(web, stored(web), site="nodes", nodes="4")))
    five = what_if(web, four, resize_nodes="5", resize_gpus="")
    shown = filled_in(web.get(f"/runs/new?again={five.pk}"))
    assert (five.name, shown["nodes"], "set-resize_nodes" in shown) == ("three · easy · 5 nodes", "5", False)
    run = again(five, nodes="16")
    assert (run.summary["nodes"], run.name) == (16, "three · easy · 16 nodes")


def test_another_site_is_not_resized_by_an_earlier_what_if(web, fcfs, again):
    five, lab = what_if(web, fcfs, resize_nodes="5"), stored(web, "lab.json", SITE).latest
    run = again(five, site=lab.pk)
    assert (run.summary["nodes"], run.name) == (8, f"three · fcfs · {lab}")
    run = again(five, site="nodes", nodes="16")
    assert (run.summary["nodes"], run.name) == (16, "three · fcfs · 16 nodes")
    assert again(five, name="Same").summary["nodes"] == 5


def test_a_name_holds_each_change_once_and_only_while_it_is_true(web, fcfs, again):
    run = what_if(web, what_if(web, fcfs, load="2", power_cap="9000"), **{"Power-Cap": "8000"})
    assert (run.name, run.resolved["power_cap"]) == ("three · fcfs · Load 2 · Power cap 8000 W", 8000)
    assert again(run, **{"set-load": "1"}).name == "three · fcfs · Power cap 8000 W"


def test_a_new_run_is_named_after_what_runs(web):
    workload = stored(web)
    assert run_of(ask(web, workload, **{"set-backfill": "off"})).name == "three · fcfs"
    assert run_of(ask(web, workload, **{"set-load": "2"})).name == "three · easy · Load 2"


def test_a_sweep_of_policies_runs_each_policy(web, fcfs):
    base, policies = what_if(web, fcfs, backfill="greedy", load="2"), ["fcfs", "easy", "conservative"]
    count = web.post(f"/studies/count?from={base.pk}", {"policy": policies})
    assert "takes the place of the run's own change: Backfilling: greedy." in words(count)
    study = study_of(sweep(web, base, policy=policies))
    work_off()
    assert [point.run.resolved["backfill"] for point in study.tried()] == ["off", "easy", "conservative"]
    waits = [float(row["mean_wait_s"]) for row in table(web, study, "options")]
    assert waits == pytest.approx([300 / 3, 100 / 3, 100 / 3])
    assert [
        badge.text for badge in html(web.get(study.get_absolute_url())).select(".summary-line .badge")
    ] == ["Load: 2"]


@pytest.mark.parametrize(
    ("policies", "cause"),
    [
        (["fcfs", "easy"], "Backfilling is what tells First come, first served from EASY"),
        (["slurm"], "Backfilling changes nothing under Slurm"),
    ],
)
def test_a_sweep_whose_rows_would_be_the_same_is_refused(web, fcfs, policies, cause):
    assert cause in words(sweep(web, fcfs, policy=policies, setting0="backfill", values0="off, greedy"))
    assert Run.objects.count() == 1


def test_a_sweep_of_a_rate_drops_the_time_that_stood_in_for_it(web, fcfs):
    base = what_if(web, fcfs, transfer_time="10")
    study = study_of(sweep(web, base, setting0="bandwidth", values0="10; 20"))
    assert [point.run.resolved["transfer_time"] for point in study.tried()] == [None, None]


def test_slurms_parameter_takes_the_place_of_our_setting_for_it(web, again):
    base = what_if(web, started(web), kill_wait="5")
    # Slurm looks at limits every 30 s, and then waits for KillWait.
    assert again(base, **{"set-KillWait": "90"}).resolved["kill_wait"] == 120
    study = study_of(sweep(web, base, setting0="KillWait", values0="10; 90"))
    assert [point.run.resolved["kill_wait"] for point in study.tried()] == [40, 120]
    shown = filled_in(web.get(f"/runs/new?again={study.tried()[1].run_id}"))
    assert shown["set-kill_wait"] == "2 min"


def test_scheduler_parameters_given_as_one_line_are_on_the_form_and_can_be_changed(web, again):
    base = what_if(web, started(web), SchedulerParameters="bf_window=60,bf_interval=10")
    options = again(base, **{"set-bf_window": "90"}).resolved["options"]
    assert (options["bf_window"], options["bf_interval"]) == ("90", "10")


def test_our_queueing_does_not_follow_a_run_to_slurm(web, fcfs):
    assert what_if(web, what_if(web, fcfs, order="shortest"), policy="slurm").overrides == {}
