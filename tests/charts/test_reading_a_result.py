import csv
import io

import pytest

from tests.dashboard_actions import ask, every_section, html, run_of, stored, work

PARTS = ("figures/gantt", "table", "job?job=1", "jobs.csv", "segments.csv", "summary.json")


def text(response):
    assert response.status_code == 200
    return response.content.decode()


@pytest.mark.parametrize(
    ("slug", "shown", "absent"),
    [
        (
            "leases",
            ["Leases and preemption", ">assumed<"],
            ["gpu_map", "workflow-title", "Outlet temperature"],
        ),
        ("phases", ["workflow-title", "Outlet temperature", "PUE"], ["Leases and preemption", ">assumed<"]),
        ("gpus", ["gpu_map", ">estimate<"], ["workflow-title", "Leases and preemption"]),
    ],
)
def test_the_page_has_the_sections_that_the_run_can_fill(web, example_run, slug, shown, absent):
    page = every_section(web, example_run(slug).get_absolute_url())
    assert [part for part in [*shown, "Audit passed", *absent] if part in page] == [*shown, "Audit passed"]


@pytest.mark.parametrize(
    ("query", "opened", "charts"),
    [
        ("", "Overview", ["gantt"]),
        ("?section=schedule&q=7", "Schedule", ["gantt", "utilisation", "queue"]),
        ("?q=7", "Jobs", []),
        ("?section=gpus", "Overview", ["gantt"]),
    ],
)
def test_the_address_opens_one_section_and_no_other_is_sent(web, example_run, query, opened, charts):
    page = html(web.get(example_run("leases").get_absolute_url() + query))
    assert page.select_one("[data-section][aria-current]").text == opened
    assert [chart["data-figure"] for chart in page.select("[data-figure]")] == charts


def test_a_run_without_gpu_jobs_has_no_gpu_charts_though_its_site_has_gpus(web):
    site = '{"rackcast": 1, "site": {"children": [{"type": "node", "count": 4, "gpus": [{"count": 2}]}]}}'
    run = work(run_of(ask(web, stored(web), site=stored(web, "site.json", site).latest.pk)))
    address = run.get_absolute_url()
    assert run.result().inventory.gpus == 8
    assert "gpu_map" not in every_section(web, address)
    assert "GPUs held" not in web.get(address + "figures/utilisation").text
    assert web.get(address + "gpu-metrics.csv?interval=1m").status_code == 200


def test_every_part_follows_the_share_link_and_is_hidden_from_outsiders(client, outsider, example_run):
    run = example_run("leases")
    link = run.share()
    assert {client.get(link + part).status_code for part in PARTS} == {200}
    run.revoke()
    assert {client.get(link + part).status_code for part in PARTS} == {404}
    assert {outsider.get(run.get_absolute_url() + part).status_code for part in PARTS} == {404}


def test_unreadable_options_give_the_default_view(web, example_run):
    url = example_run("gpus").get_absolute_url()
    names = "start end first_node end_node rows colour stack metric gpu job width dark sort page state x y"
    names += " only zone epoch_s short"
    for part in ("figures/gantt", "figures/power", "figures/gpu_power", "table", "job", "job-at"):
        default = web.get(url + part)
        for value in ("", "nan", "-1e99", "-" + "9" * 30, "\0<b>"):
            answer = web.get(url + part, dict.fromkeys(names.split(), value))
            assert (answer.status_code, answer.content) == (default.status_code, default.content)


def test_a_figure_that_the_run_lacks_is_not_found(web, example_run):
    assert web.get(example_run("leases").get_absolute_url() + "figures/gpu_map").status_code == 404


def test_a_jobs_panel_gives_its_phases_gpus_and_why_it_was_killed(web, example_run):
    run = example_run("gpus")
    killed = run.result().jobs.filter(state="killed").row(0, named=True)
    panel = text(web.get(run.get_absolute_url() + "job", {"job": killed["job_id"]}))
    assert killed["reason"].lower() in panel.lower()
    assert "GPUs: " in panel
    assert "<th>Phase</th>" in panel


def test_a_point_of_the_schedule_opens_its_job_or_nothing(web, example_run):
    url = example_run("leases").get_absolute_url() + "job-at"
    assert [web.get(url, {"x": 1800, "y": y}).json()["job"] for y in (0.5, 99)] == ["1", ""]


def test_the_download_holds_every_job(web, example_run):
    response = web.get(example_run("leases").get_absolute_url() + "jobs.csv")
    rows = csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig")))
    assert [row["job_id"] for row in rows] == [str(n) for n in range(1, 21)]
    assert "attachment" in response["Content-Disposition"]
