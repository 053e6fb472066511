import pytest

from dashboard.library.models import Item
from dashboard.runs.models import Run
from tests.dashboard_actions import THREE_JOBS, html, run_of, stored, upload, words, work
from tests.history.logs import CONF, LOG, TELEMETRY
from tests.sharing.test_names_on_a_link import MARK, all_at, marked, parts_of, without_plotly


@pytest.fixture
def history(web):
    return work(run_of(upload(web, {"jobs.txt": LOG, "slurm.conf": CONF})))


def test_an_uploaded_log_opens_on_its_findings_and_keeps_its_report_at_hand(web, history):
    page = html(web.get(history.get_absolute_url()))
    assert [each.text for each in page.select(".findings h2")] == [
        *("Who waits", "What is full", "What was wasted", "Time limits")
    ]
    assert "Audit" not in page.text
    report = web.get(page.select_one(".summary-line a[href*=report]")["href"])
    assert "Jobs that were still pending were left out" in words(report)
    full = html(web.get(history.get_absolute_url() + page.select(".findings a")[1]["href"]))
    assert "100% of cores" in full.select_one("#partitions tbody tr").text


def test_a_workload_that_never_ran_opens_on_its_report(web):
    assert "/report" in upload(web, {"three.swf": THREE_JOBS}).url
    assert not Run.objects.exists()
    assert "History" not in words(web.get(Item.objects.get().get_absolute_url()))


def test_a_run_that_is_set_up_from_it_has_its_files_and_their_policy(web, history):
    link = html(web.get(history.get_absolute_url())).select_one(".actions a[href*=workload]")["href"]
    form = html(web.get(link))
    chosen = [form.select_one(f"[name={name}] [selected]")["value"] for name in ("workload", "site")]
    assert chosen == [history.workload_id, history.site_id]
    assert web.get(f"/runs/new?again={history.pk}").status_code == 404
    assert web.post(f"/runs/{history.pk}/what-if", {"load": "2"}).status_code == 404


def test_asking_again_finds_the_same_history_and_telemetry_makes_another(web, history):
    inputs = [history.workload_id, history.site_id]
    assert run_of(web.post("/runs/history", {"of": [*inputs, ""]})) == history
    telemetry = stored(web, "gpus.csv", TELEMETRY).latest.pk
    joined = work(run_of(web.post("/runs/history", {"of": [*inputs, telemetry]})))
    assert "40% of what 1 job held was used" in words(web.get(f"/runs/{joined.pk}/?section=usage"))


@pytest.mark.parametrize("site", [{}, {"slurm.conf": CONF}])
def test_its_link_shows_all_of_it_and_names_nobody(web, client, site):
    """Not even one whose only job never ran, and so is not in the workload."""
    log = LOG
    for name in ("climate", "genomics", "optics", "robotics", "physics", "biology", "chemistry"):
        log = log.replace(f"|{name}|", f"|{MARK}{name}|")
    run = work(run_of(upload(web, {"jobs.txt": log} | site)))
    parts = parts_of(run)
    parts += [
        f"{part}?only=size:2&colour=state&metric=limit&zone=Asia/Tokyo" for part in parts if "?" not in part
    ]
    texts = all_at(client, run.share(shares_inputs=True), parts)
    assert marked(without_plotly(texts)) == {}
    assert all("account3-" in texts[part] for part in ("?section=groups", "jobs.csv", "report.html"))
    assert {part for part in parts if part.startswith("figures/") and "<" not in part} <= texts.keys()
