"""On its own four nodes, THREE_JOBS waits 0, 100 and 0 s under EASY, and ends at 200 s."""

import pytest
from bs4 import BeautifulSoup

from dashboard.editor.workload import preview
from scheduler.editing import jobs, timeline
from scheduler.model.workload import Phase
from tests.dashboard_actions import stored
from tests.editor.editing import Tab


@pytest.fixture
def tab(web):
    return Tab.of(web, stored(web))


def previewed(tab, **asked):
    return tab.send("workload/preview", **{"site": "own", "policy": "", "view": {}} | asked)


def test_the_preview_gives_the_engines_figures_and_their_change(tab):
    first = previewed(tab)
    assert (first["values"]["mean_wait_s"], first["values"]["makespan_s"]) == (pytest.approx(100 / 3), 200)
    second = previewed(tab, policy="fcfs", before=first["values"])
    assert [(fact["value"], fact["change"]) for fact in second["facts"][:2]] == [
        ("1 min 40 s", "+1 min 7 s"),
        ("4 min 10 s", "+50 s"),
    ]
    runs, watts = (next(t for t in second["figure"]["data"] if t.get("name") == n) for n in ("Run", "Nodes"))
    assert (sorted(runs["base"]), watts["x"][-1]) == ([0, 100, 200], 250)


def test_the_preview_starts_on_the_nodes_and_policy_of_the_latest_run(web, tab):
    web.post("/runs/new", {"workload": tab.draft.base_id, "site": "nodes", "nodes": 8, "policy": "fcfs"})
    page = BeautifulSoup(web.get(tab.address).content, "lxml")
    site, policy = page.select_one("[data-site]")["data-site"], page.select_one("#policy [selected]")["value"]
    assert (previewed(tab, site=site)["values"]["mean_wait_s"], policy) == (0, "fcfs")
    assert tab.send("workload/run-site", site=site)["fields"] == {"site": "nodes", "nodes": 8}


def test_the_preview_names_the_jobs_that_do_not_finish(tab):
    tab.send("workload/set", ids=["1"], path="count", text="5")
    tab.send("workload/set", ids=["2"], path="limit_s", text="5")
    assert [text.split(":")[0] for text in previewed(tab)["trouble"]] == [
        "Job 1 is rejected",
        "Job 2 is killed",
    ]


def test_a_draft_of_which_no_job_can_run_still_has_a_preview(tab):
    tab.send("workload/set", ids=["1", "2", "3"], path="count", text="5")
    assert previewed(tab)["trouble"][0].startswith("3 jobs are rejected, first 1")


@pytest.mark.parametrize("bound", ["MAX_JOBS", "MAX_NODES", "MAX_CPU_SECONDS", "MAX_MEMORY_MB"])
def test_past_a_bound_the_preview_says_so_and_leaves_nothing_running(tab, monkeypatch, bound):
    monkeypatch.setattr(preview, bound, 0)
    monkeypatch.setattr(preview.pool, "warm", lambda: None)
    assert "preview" in previewed(tab)["bound"]
    assert not preview.pool.in_use


def test_a_third_preview_at_once_does_not_wait(tab):
    with preview._slots, preview._slots:
        assert previewed(tab)["busy"]


def test_the_panel_offers_every_field_and_shows_names_as_text(tab):
    tab.send("workload/set", ids=["1"], path="id", text="<b>x")
    tab.send("workload/add-part", ids=["<b>x"], path="phases")
    offered = set()
    for kind in ("reservation", "deadline"):
        tab.send("workload/set", ids=["<b>x"], path="kind", text=kind)
        panel = BeautifulSoup(tab.send("workload/panel", ids=["<b>x"])["html"], "lxml")
        offered |= {control["name"].rpartition(".")[2] for control in panel.select("[name]")}
    assert offered == {*jobs.FLAT, *Phase.__struct_fields__} - {"parents", *jobs.TOTALS}
    assert (panel.h2.text, panel.b) == ("Job <b>x", None)


def test_the_workloads_own_settings_are_checked_and_typed(tab):
    def own(path, text):
        return tab.send("workload/set-own", ids=[], path=path, text=text)

    assert "did you mean power_cap" in own("settings", "power_cop = 5")["error"]
    own("settings", "policy = fcfs\npower_down_after = 10m")
    own("epoch_s", "1970-01-02 00:00")
    own("site", "sample")
    model = tab.model
    assert (model.settings, model.epoch_s) == ({"policy": "fcfs", "power_down_after": 600}, 86_400)
    assert model.site.gpus == 24


def test_the_table_filters_sorts_and_pages_and_a_bulk_change_follows_the_filter(tab):
    tab.send("workload/change", change="repeat", values={"times": "39", "every_s": "1h"})
    last = tab.send("workload/table", filter="cores>1", sort="-submit_s", page=99)
    assert (last["found"], last["first"], len(last["rows"]), last["rows"][-1][:2]) == (80, 50, 30, ["2", "0"])
    tab.send("workload/change", change="set", filter="cores=1", values={"field": "queue", "value": "short"})
    assert [job.queue for job in tab.model.jobs] == ["", "", "short"] * 40


@pytest.mark.parametrize(
    ("change", "values", "field"),
    [
        ("shift", {"by_s": "a bit"}, "by_s"),
        ("scale", {"target": "0"}, "target"),
        ("cut", {"from_s": "2h", "to_s": "1h"}, "to_s"),
        ("set", {"field": "count", "value": "0"}, "value"),
    ],
)
def test_a_bulk_change_is_refused_at_its_field(tab, change, values, field):
    assert tab.send("workload/change", change=change, values=values, site="own")["field"] == field


def test_a_crowded_window_draws_the_longest_jobs_and_the_selected(tab, monkeypatch):
    monkeypatch.setattr(timeline, "MOST_BARS", 1)
    scene = tab.send("workload/timeline", window=[0, 500], ids=["3"])
    assert ([job["id"] for job in scene["jobs"]], scene["inside"]) == (["1", "3"], 3)


def test_the_panel_shows_slurm_options_until_an_edit_makes_them_stale(web):
    tab = Tab.of(web, stored(web))
    tab.set("1", "options", "ntasks=3 nice=10")
    tab.set("1", "held_s", "2m")
    tab.set("1", "tasks.0.count", "2")
    html = tab.send("workload/panel", ids=["1"])["html"]
    assert "\nnice=10</textarea>" in html
    assert 'name="held_s" value="2 min"' in html
