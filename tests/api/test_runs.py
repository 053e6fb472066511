import pytest

from dashboard.runs.models import Run
from tests.dashboard_actions import SITE, html, work


def waits(api, run, **paging):
    return [job["wait_s"] for job in api.get(f"runs/{run}/jobs", **paging).json()["results"]]


def test_a_run_gives_the_results_that_its_page_gives(api, web):
    workload = api.stored()
    run = api.finished(workload=workload, policy="fcfs", name="Tonight")
    shown = api.get(f"runs/{run}").json()
    assert (shown["state"], shown["name"], shown["workload"]) == ("done", "Tonight", f"{workload}@1")
    assert (waits(api, run), waits(api, run, offset=1, limit=1)) == ([0, 100, 200], [100])
    assert api.get(f"runs/{run}/summary").json()["mean_wait_s"] == 100
    assert api.get(f"runs/{run}/files/jobs.csv").getvalue() == web.get(f"/runs/{run}/jobs.csv").getvalue()
    assert {api.get(f"runs/{run}/files/{name}").status_code for name in shown["files"]} == {200}
    assert api.get(f"runs/{run}/files/other.csv").status_code == 404


def test_site_nodes_and_settings_are_heeded(api, web):
    workload, site = api.stored(), api.stored("lab.json", SITE)
    assert waits(api, api.finished(workload=workload, site=site)) == [0, 0, 0]
    assert waits(api, api.finished(workload=workload, nodes=7, policy="fcfs")) == [0, 0, 100]
    run = api.finished(workload=workload, settings={"backfill": "off", "fans": False, "power_cap": None})
    assert waits(api, run) == [0, 100, 200]
    assert web.get(f"/runs/{run}/").status_code == web.get(f"/runs/new?again={run}").status_code == 200


def test_run_again_finds_a_policy_and_settings_in_another_spelling(api, web):
    run = api.post("runs", workload=api.stored(), policy="FCFS", settings={"Power-Cap": 900}).json()["id"]
    form = html(web.get(f"/runs/new?again={run}"))
    assert form.select_one("[name=policy] [selected]")["value"] == "fcfs"
    assert form.select_one("[name=set-power_cap]")["value"] == "900"


def test_a_waiting_run_has_no_result_and_can_be_cancelled_and_deleted(api):
    run = api.post("runs", workload=api.stored()).json()["id"]
    assert {api.get(f"runs/{run}/{part}").status_code for part in ("summary", "jobs", "files/jobs.csv")} == {
        409
    }
    assert api.get("runs", state="queued").json()["count"] == 1
    assert api.post(f"runs/{run}/cancel").json()["state"] == "cancelled"
    assert api.get("runs", state="queued").json()["count"] == 0
    assert (api.delete(f"runs/{run}").status_code, api.get(f"runs/{run}").status_code) == (204, 404)


@pytest.mark.parametrize(
    ("asked", "field"),
    [
        ({"policy": "fastest"}, "policy"),
        ({"settings": {"power_cap": "lots"}}, "power_cap"),
        ({"settings": {"power_cap": True}}, "power_cap"),
        ({"settings": {"power_cap": [1]}}, "settings.power_cap"),
        ({"settings": {"backfil": "off"}}, "backfil"),
        ({"polcy": "fcfs"}, "polcy"),
        ({"nodes": 0}, "nodes"),
        ({"site": "0" * 12}, "site"),
        ({"site": "0" * 12, "nodes": 4}, "nodes"),
    ],
)
def test_a_bad_request_names_its_field_and_starts_nothing(api, asked, field):
    answer = api.post("runs", workload=api.stored(), **asked)
    assert (answer.status_code, answer.json()["field"], Run.objects.count()) == (422, field, 0)


@pytest.mark.parametrize("body", ["{", '{"nodes": NaN}', '{"name": "\\ud800"}'])
def test_a_body_that_is_not_json_is_refused(api, body):
    assert api.client.post("/api/v1/runs", body, "application/json").status_code == 400


def test_a_sweep_has_a_row_and_a_run_for_each_option(api):
    made = api.post("sweeps", workload=api.stored(), axes={"policy": ["fcfs", "easy"]}).json()
    assert (made["state"], made["runs_total"], made["runs_done"]) == ("running", 2, 0)
    for run in Run.objects.all():
        work(run)
    address = f"sweeps/{made['id']}"
    rows = api.get(f"{address}/options").json()["results"]
    assert [row["policy"] for row in rows] == ["fcfs", "easy"]
    assert [row["mean_wait_s"] for row in rows] == pytest.approx([100, 100 / 3])
    assert waits(api, rows[1]["run_ids"][0]) == [0, 100, 0]
    assert [sweep["state"] for sweep in api.get("sweeps").json()["results"]] == ["done"]
    assert api.delete(address).status_code == 204
    assert api.get(address).status_code == 404
    assert {api.get(f"runs/{run.pk}").status_code for run in Run.objects.all()} == {404}


def test_a_sweep_can_be_cancelled_and_one_too_large_is_refused(api):
    workload = api.stored()
    assert api.post("sweeps", workload=workload, axes={"seed": list(range(501))}).json()["field"] == "axes"
    sweep = api.post("sweeps", workload=workload, axes={"seed": [1, 2]}).json()["id"]
    assert api.post(f"sweeps/{sweep}/cancel").json()["state"] == "cancelled"
    assert set(Run.objects.values_list("state", flat=True)) == {"cancelled"}


def test_a_sweep_of_policies_that_a_setting_makes_the_same_is_refused(api):
    asked = {"settings": {"backfill": "greedy"}, "axes": {"policy": ["fcfs", "easy"]}}
    answer = api.post("sweeps", workload=api.stored(), **asked)
    assert (answer.status_code, answer.json()["field"], Run.objects.count()) == (422, "backfill", 0)
