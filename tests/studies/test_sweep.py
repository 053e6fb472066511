import io

import polars as pl
import pytest

from dashboard.runs import lifecycle
from dashboard.runs.models import Run, State
from dashboard.studies import values
from dashboard.studies.outcome import Outcome
from scheduler.model.errors import InputError
from tests.dashboard_actions import (
    ask,
    empty_bin,
    html,
    run_of,
    stored,
    stored_files,
    swf,
    upload,
    words,
    work,
)
from tests.history.logs import LOG
from tests.studies.actions import fetched, study_of, sweep, table, work_off

GRID = {"policy": ["easy", "fcfs"], "sizes": "3, 4, 8"}


def test_the_count_comes_before_anything_runs(web, base):
    text = words(web.post(f"/studies/count?from={base.pk}", GRID))
    assert "2 × 3 = 6 runs of at most 500. 1 exists already" in text
    assert Run.objects.count() == 1


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "Choose something to vary"),
        ({"sizes": "1 to 30", "seed": "1 to 20"}, "makes 600 runs, and a sweep may have 500"),
        ({"load": "1, fast"}, "'fast'"),
        ({"sizes": "4", "unit": "gpus"}, "no GPU nodes"),
        ({"setting0": "backfill", "values0": "off, sideways"}, "'sideways'"),
        ({"setting0": "backfill"}, "Give the values of Backfilling"),
        ({"values0": "off"}, "Choose the setting"),
    ],
)
def test_a_sweep_that_cannot_be_says_why_and_starts_nothing(web, base, fields, cause):
    response = sweep(web, base, name="Kept", **fields)
    assert response.status_code == 422
    assert cause in words(response)
    assert html(response).select_one("#id_name")["value"] == "Kept"
    assert Run.objects.count() == 1


@pytest.mark.parametrize(
    "text", ["8,12,16", "8, 12, 16,", "8 12 16", "8; 12;16", "8\r\n12\r\n16", "8 TO 16 by 4"]
)
def test_values_can_be_typed_in_many_ways(text):
    assert values.parse(text) == ["8", "12", "16"]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("0.1 to 0.3 by 0.1, 1-2, 1 h 30 min", ["0.1", "0.2", "0.3", "1", "2", "1 h 30 min"]),
        ("0,5; 1,5", ["0,5", "1,5"]),
        ("0,5\t1,5", ["0,5", "1,5"]),
        ("0,5 to 1,5 by 0,5", ["0.5", "1", "1.5"]),
        ("1\xa0000, 2 000", ["1 000", "2 000"]),
        ("1 - 3", ["1", "2", "3"]),
    ],
)
def test_a_value_is_never_cut_in_two_and_ranges_are_exact(text, read):
    assert values.parse(text) == read


@pytest.mark.parametrize(
    "text",
    [
        *("1,5", "1,500", "1 500", "1\u202f000", "1 000 2 000", "1,500, 2,500", "1,5h", "1,000 to 2,000"),
        *("0.5 to 2", "4 to 1", "1 to 999999999999999 by 0.000000001"),
    ],
)
def test_ambiguous_values_are_refused(text):
    with pytest.raises(InputError):
        values.parse(text)


def test_results_count_rejected_jobs_and_less_work_never_wins(web, base):
    study = study_of(sweep(web, base, **GRID | {"sizes": "1, 4"}))
    work_off()
    rows = [
        (
            row["policy"],
            row["resize_nodes"],
            float(row["mean_wait_s"]),
            float(row["rejected"]),
            row["less_work"],
        )
        for row in table(web, study, "options")
    ]
    assert rows == [
        ("easy", "1", 0, 2, "true"),
        ("easy", "4", pytest.approx(100 / 3), 0, "false"),
        ("fcfs", "1", 0, 2, "true"),
        ("fcfs", "4", 100, 0, "false"),
    ]
    text = words(web.get(study.get_absolute_url()))
    assert "Shortest mean wait: EASY backfilling · 4 nodes, with 33.3 s." in text
    assert "2 of 4 options complete less work" in text
    front = web.get(f"/studies/{study.pk}/charts/pareto").json()["data"][0]
    assert front["y"] == pytest.approx([100 / 3])
    runs = pl.read_parquet(io.BytesIO(fetched(web, f"/studies/{study.pk}/tables/runs.parquet")))
    assert runs["makespan_s"].to_list() == [50, 200, 50, 250]


def test_identical_runs_are_reused_and_none_floods_the_list(web, base):
    first = study_of(sweep(web, base, **GRID))
    second = study_of(sweep(web, base, policy=["fcfs"], sizes="8, 9, 9"))
    assert (first.points.count(), second.points.count(), Run.objects.count()) == (6, 2, 7)
    assert len(html(web.get("/runs/")).select("tbody tr")) == 1


def test_a_result_of_another_version_is_not_reused(web, base):
    Run.objects.update(rackcast_version="0.0.0")
    assert study_of(sweep(web, base, sizes="4")).points.get().run != base


def test_cancel_spares_what_another_sweep_needs_and_resume_finishes(web, base):
    study = study_of(sweep(web, base, sizes="4, 5, 6"))
    study_of(sweep(web, base, sizes="6"))
    assert "1 of 3 runs done" in words(web.get(f"/studies/{study.pk}/status"))
    web.post(f"/studies/{study.pk}/cancel")
    assert [point.run.state for point in study.tried()] == ["done", "cancelled", "queued"]
    assert "Cancelled. 1 of 3 runs have a result" in words(web.get(study.get_absolute_url()))
    web.post(f"/studies/{study.pk}/retry")
    work_off()
    study.refresh_from_db()
    assert Outcome(study).state == "done"


def test_only_the_failed_are_retried(web, base):
    study = study_of(sweep(web, base, sizes="4, 5"))
    lifecycle.end(lifecycle.claim(study.tried()[1].run_id), State.FAILED, error="The disk is full.")
    assert "5 nodes : The disk is full." in words(web.get(study.get_absolute_url()))
    web.post(f"/studies/{study.pk}/retry")
    work_off()
    assert [(point.run.state, point.run.attempt) for point in study.tried()] == [("done", 1), ("done", 2)]


def test_deleting_a_sweep_removes_its_own_runs_and_files(web, base, settings):
    before = stored_files(settings)
    study = study_of(sweep(web, base, sizes="4, 5"))
    work_off()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("django.db.transaction.on_commit", lambda step: step())
        web.post(f"/studies/{study.pk}/delete")
        empty_bin(web)
    assert (list(Run.objects.all()), sorted(stored_files(settings))) == ([base], sorted(before))


def test_seeds_give_no_interval_where_nothing_is_random(web, base):
    study = study_of(sweep(web, base, seed="1 to 3"))
    work_off()
    text = words(web.get(study.get_absolute_url()))
    assert "Nothing here is random" in text
    assert "±" not in text
    assert web.get(f"/studies/{study.pk}/charts/pareto").json()["data"]


def test_an_axis_with_one_value_is_in_the_file_but_not_in_every_name(web, base):
    study = study_of(sweep(web, base, load="2", sizes="4, 8"))
    work_off()
    text = words(web.get(study.get_absolute_url()))
    assert "Shortest mean wait: 8 nodes, with 0 s." in text
    assert "Load: 2" in text
    assert [float(row["load"]) for row in table(web, study, "options")] == [2, 2]


def test_seeds_give_an_interval_where_nodes_fail_at_random(web):
    item = stored(web, text=swf(*[(0, 600, 1)] * 12))
    base = work(run_of(ask(web, item, **{"set-node_mtbf": "1h"})))
    study = study_of(sweep(web, base, load="1", seed="1, 2"))
    work_off()
    one, other = (point.run.summary["makespan_s"] for point in study.tried())
    [option] = Outcome(study).rows()
    assert one != other
    assert option["makespan_s"] == pytest.approx((one + other) / 2)
    assert option["makespan_s_ci95"] == pytest.approx(12.706 * abs(one - other) / 2, rel=1e-4)
    assert "A seed decides when nodes fail" in words(web.get(study.get_absolute_url()))
    line = web.get(f"/studies/{study.pk}/charts/lines?measure=makespan_s").json()["data"][0]
    assert line["error_y"]["array"][0] / line["y"][0] == pytest.approx(
        option["makespan_s_ci95"] / option["makespan_s"]
    )


def test_a_single_run_overtakes_a_sweep(web, base):
    study = study_of(sweep(web, base, sizes="5, 6, 7"))
    lifecycle.claim(study.tried()[0].run_id)
    assert lifecycle.overtaking() is None
    single = run_of(ask(web, base.workload.item))
    assert lifecycle.overtaking() == single.pk


def test_the_columns_keep_the_order_in_which_they_were_asked_for(web, base):
    """PostgreSQL would put the shorter name first."""
    study = study_of(sweep(web, base, policy=["fcfs"], sizes="4", load="2"))
    work_off()
    asked = ["policy", "resize_nodes", "load"]
    assert list(study.tried()[0].values) == asked
    assert [name for name in table(web, study, "options")[0] if name in asked] == asked


def test_a_history_is_not_offered_as_the_start_of_a_sweep(web, base):
    history = work(run_of(upload(web, {"jobs.txt": LOG})))
    page = web.get("/studies/new")
    assert (page.status_code, base.pk in page.text, history.pk in page.text) == (200, True, False)
