import json
import re

import pytest
from playwright.sync_api import expect

from tests.charts.test_in_the_browser import drawn, open_section, option, point
from tests.dashboard_actions import ask, html, run_of, stored, words, work

# On two nodes of one core, 1 runs in the first hour. Then 2 and 3 run for an hour and half an hour.
JOBS = [(1, "physics", 2, 3600), (2, "biology", 1, 3600), (3, "biology", 1, 1800)]
WORKLOAD = json.dumps(
    {
        "rackcast": 1,
        "workload": {
            "epoch_s": 1_465_169_400,  # 5 June 2016, 23:30 UTC.
            "site": {"children": [{"type": "node", "count": 2, "partitions": ["main"]}]},
            "jobs": [
                {"id": str(n), "submit_s": 0, "run_s": run, "account": account, "tasks": [{"count": width}]}
                for n, account, width, run in JOBS
            ],
        },
    }
)


@pytest.fixture
def address(web):
    return work(run_of(ask(web, stored(web, "three.json", WORKLOAD)))).get_absolute_url()


def cells(response, table):
    return [[cell.text for cell in row.select("th, td")] for row in html(response).select(f"{table} tr")]


def traces(web, address, name, **query):
    return web.get(f"{address}figures/{name}", query).json()["data"]


def test_the_table_and_the_charts_total_each_group(web, address):
    page = web.get(address, {"section": "groups"})
    assert cells(page, "#groups") == [
        ["Account", "Jobs", "Core-hours", "Mean wait", "95% within", "Longest wait", "Done"],
        ["physics", "1", "2", "0 s", "0 s", "0 s", "1"],
        ["biology", "2", "1.5", "1 h", "1 h", "1 h", "2"],
    ]
    assert cells(page, "#partitions")[1][:4] == ["main", "2", "2", "88%"]  # 3.5 of 4 core-hours.
    [waits] = traces(web, address, "group_waits")
    assert (waits["customdata"], waits["x"]) == (["biology", "physics"], [3600, 0])
    assert cells(web.get(address, {"section": "groups", "order": "jobs"}), "#groups")[1][0] == "biology"


def test_a_filter_applies_to_the_schedule_the_usage_the_waiting_and_the_jobs(web, address):
    def drawn_jobs(**query):
        return {
            job for trace in traces(web, address, "gantt", **query) for job in trace.get("customdata", [])
        }

    for rows in ("node", "job"):
        assert drawn_jobs(rows=rows, only="account:biology") == {"2", "3"}
    assert drawn_jobs(only=["account:biology", "account:physics"]) == {"1", "2", "3"}
    assert drawn_jobs(only=["account:biology", "size:2"]) == set()
    held = traces(web, address, "utilisation", only="account:biology")[0]
    assert (held["x"], held["y"][:-1]) == ([0, 3600, 5400, 7200], [0, 100, 50])
    assert set(traces(web, address, "queue", only="account:physics")[0]["y"]) == {0}
    for account, shown in (("biology", True), ("physics", False)):
        page = web.get(address, {"section": "waiting", "only": f"account:{account}"})
        assert ("2 h, 2 jobs" in words(page)) == shown
    table = cells(web.get(address + "table", {"only": "account:physics"}), "tbody")
    assert [row[:2] for row in table] == [["1", "physics"]]


def test_a_job_that_failed_in_the_log_is_not_drawn_as_done(web):
    given = json.loads(WORKLOAD)
    given["workload"]["jobs"][2]["recorded_state"] = "failed"
    address = work(run_of(ask(web, stored(web, "three.json", json.dumps(given))))).get_absolute_url()
    shares = {trace["name"]: trace["x"] for trace in traces(web, address, "group_outcomes")}
    assert shares == {"Done": [50, 100], "Failed in the log": [50, 0]}


def test_what_a_filter_does_not_apply_to_says_so(web, address):
    for section in ("overview", "power", "downloads"):
        assert html(web.get(address, {"section": section, "only": "size:2"})).select(".unfiltered")
        assert not html(web.get(address, {"section": section})).select(".unfiltered")


def test_a_filter_that_keeps_no_job_leaves_every_section_and_chart_in_order(web, address):
    for tab in html(web.get(address, {"only": "user:nobody"})).select("a[data-section]"):
        for chart in html(web.get(address + tab["href"])).select("[data-figure]"):
            assert web.get(f"{address}figures/{chart['data-figure']}{tab['href']}").json()["layout"]


@pytest.mark.parametrize(
    ("by", "names"), [("account", ["physics", "biology"]), ("size", ["1 core", "2 cores"])]
)
def test_the_schedule_is_coloured_by_the_group(web, address, by, names):
    assert [each["name"] for each in traces(web, address, "gantt", by=by) if each["showlegend"]] == names


@pytest.mark.parametrize(
    ("zone", "submitted"), [("", "5 Jun 2016 23:30"), ("Asia/Tokyo", "6 Jun 2016 08:30")]
)
def test_times_are_dates_in_the_chosen_zone(web, address, zone, submitted):
    for part in ("table", "job", "events", "figures/gantt", "figures/power", "figures/queue"):
        assert submitted in web.get(address + part, {"zone": zone, "job": "2"}).text, part
    assert f"{submitted}:00".encode() in web.get(address + "report.html", {"zone": zone}).getvalue()


def test_from_a_groups_bar_to_its_jobs_in_another_zone_and_back(page):
    file = {"name": "three.json", "mimeType": "application/json", "buffer": WORKLOAD.encode()}
    page.locator("input[type=file]").first.set_input_files(file)
    page.get_by_role("link", name="Set up a run").click()
    page.get_by_role("button", name="Run", exact=True).click()
    drawn(page)
    page.get_by_label("Time zone").select_option("Asia/Tokyo")
    expect(page.locator("#period")).to_have_text("6 Jun 2016 08:30 to 6 Jun 2016 10:30")
    open_section(page, "Groups")
    drawn(page)
    page.mouse.click(*point(page, "group_waits", 1800, 0.25))
    expect(page.locator("#job-table tbody th")).to_have_text(["2", "3"])
    assert [option(page, name) for name in ("only", "zone")] == ["account:biology", "Asia/Tokyo"]
    page.get_by_role("link", name=re.compile("Remove the filter")).click()
    expect(page.locator("#job-table tbody th")).to_have_text(["1", "2", "3"])
    page.go_back()
    expect(page.locator("#job-table tbody th")).to_have_text(["2", "3"])
