import json
import re

import pytest
from bs4 import BeautifulSoup

from dashboard.runs.models import Run
from tests.dashboard_actions import ask, html, run_of, stored, words, work
from tests.studies.actions import study_of, sweep, work_off

JOBS = "job_id,submit_s,run_s,user\n1,0,100,Émile\n2,0,50,ÅSA\n"


@pytest.fixture
def run(web):
    return work(run_of(ask(web, stored(web, "jobs.csv", JOBS), site="nodes", nodes=1)))


def make(web, subject, view="", **ticks):
    own = subject.get_absolute_url()
    return web.post(f"{own}share", ticks, headers={"HX-Current-URL": f"http://testserver{own}{view}"})


def link(*arguments, **ticks):
    return html(make(*arguments, **ticks)).select_one("#share-url")["value"]


def test_opening_it_and_ticking_make_no_link_and_preview_the_choice(web, client, outsider, run):
    opened = web.get(f"/runs/{run.pk}/share")
    ticked = web.post(f"/runs/{run.pk}/share-choices", {"names": "on"})
    assert Run.objects.get().token is None
    for dialog, named in ((opened, False), (ticked, True)):
        preview = html(dialog).find("a", string="The whole page")["href"]
        assert ("Émile" in dialog.text, "Émile" in web.get(f"{preview}table").text) == (named, named)
        assert (client.get(preview).status_code, outsider.get(preview).status_code) == (404, 404)


def test_a_new_link_starts_from_the_defaults(web, client, run):
    assert client.get(link(web, run, names="on", inputs="on") + "bundle.zip").status_code == 200
    assert not html(web.post(f"/runs/{run.pk}/revoke")).select("[checked]")
    fresh = link(web, run)
    assert client.get(fresh + "bundle.zip").status_code == 404
    assert "Émile" not in client.get(fresh + "table").text


def test_a_dialog_left_open_cannot_widen_a_later_link(web, client, run):
    old = link(web, run).split("/")[-2]
    web.post(f"/runs/{run.pk}/revoke")
    fresh = link(web, run)
    web.post(f"/runs/{run.pk}/share-choices", {"token": old, "names": "on"})
    assert "Émile" not in client.get(fresh + "table").text


def test_the_link_has_the_senders_view(web, run):
    view = "?start=10&end=90&job=2&colour=wait"
    assert link(web, run, f"{view}&project={run.project_id}").endswith(f"/{view}")
    study = study_of(sweep(web, run, sizes="1, 2"))
    work_off()
    assert link(web, study, "?measure=makespan_s").endswith("/?measure=makespan_s")


def test_a_filter_becomes_its_pseudonym_or_is_left_out(web, client, run):
    address, query = link(web, run, "?q=ÅSA").split("?")
    assert re.fullmatch(r"q=user2-\w{4}", query)
    assert len(html(client.get(f"{address}table?{query}")).select("tbody tr")) == 1
    assert "?" not in link(web, run, "?q=mil&page=2")
    assert "Your filter is left out" in words(make(web, run, "?q=mil"))


def test_the_groups_of_a_filter_become_their_pseudonyms_or_are_left_out(web, client, run):
    address, query = link(web, run, "?only=user:ÅSA&only=user:Émile&only=account:secret").split("?")
    assert re.fullmatch(r"only=user%3Auser2-\w{4}&only=user%3Auser1-\w{4}", query)
    assert len(html(client.get(f"{address}table?{query}")).select("tbody tr")) == 2


def test_the_job_filter_ignores_letter_case_beyond_ascii(web, run):
    for typed in ("éMILE", "åsa"):
        assert len(html(web.get(f"/runs/{run.pk}/table", {"q": typed})).select("tbody tr")) == 1


def test_the_html_file_says_why_jobs_waited_and_holds_each_job(web, run):
    page = BeautifulSoup(web.get(f"/runs/{run.pk}/report.html").getvalue(), "lxml")
    headings = [
        each.text for each in html(web.get(f"/runs/{run.pk}/?section=waiting")).select("h2#why-title")
    ]
    assert headings == [each.text for each in page.select("h2#why-title")] != []
    first, second = (texts for texts, _ in json.loads(page.select_one("#jobs").text)["rows"])
    assert ("Émile" in first, first[-1], "ÅSA" in second, bool(second[-1])) == (True, "", True, True)


def test_the_link_of_a_deleted_sweeps_run_does_not_come_back(web, client, run):
    study = study_of(sweep(web, run, sizes="2"))
    work_off()
    address = study.points.get().run.share()
    web.post(f"/studies/{study.pk}/delete")
    web.post(f"/bin/{study.pk}/restore")
    assert (web.get(study.get_absolute_url()).status_code, client.get(address).status_code) == (200, 404)
