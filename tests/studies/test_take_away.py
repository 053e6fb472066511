import json

import pytest
from bs4 import BeautifulSoup

from tests.dashboard_actions import html, words
from tests.studies.actions import compare, fetched, study_of, sweep, table, what_if, work_off

MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(params=["run", "comparison", "sweep"])
def subject(request, web, base):
    if request.param == "run":
        return base
    if request.param == "comparison":
        return study_of(compare(web, base, what_if(web, base, name=MARKUP)))
    study = study_of(sweep(web, base, sizes="4, 8"))
    work_off()
    return study


def test_a_link_shows_title_notes_and_charts_and_nothing_else_until_revoked(web, client, base, subject):
    own = subject.get_absolute_url()
    web.post(f"{own}describe", {"name": "For the board", "notes": "Buy four more."})
    link = html(web.post(f"{own}share")).select_one("#share-url")["value"]
    page = client.get(link)
    assert "For the board" in words(page)
    assert "Buy four more." in words(page)
    assert not html(page).select("a[href^='/']:not(.to-manual), form[method=post]")
    assert not [key for key in (subject.pk, base.pk, base.workload_id) if key in page.text]
    name = html(page).select_one("[data-figure]")["data-figure"]
    chart = f"{link}{'figures' if subject == base else 'charts'}/{name}"
    assert client.get(chart).json()["data"]
    web.post(f"{own}revoke")
    assert {client.get(address).status_code for address in (link, chart, f"{link}report.html")} == {404}


def test_the_html_file_needs_nothing_else_and_keeps_text_as_text(web, client, base, subject):
    web.post(f"{subject.get_absolute_url()}describe", {"name": MARKUP, "notes": MARKUP})
    text = fetched(client, f"{subject.share()}report.html").decode()
    page = BeautifulSoup(text, "lxml")
    assert page.h1.text == page.select_one(".own-notes").text == MARKUP
    assert not page.select("[src], link, use, form, a[href]:not([href^='#'])")
    assert subject.token not in text
    assert base.pk not in text
    charts = {chart["data-figure"] for chart in page.select("[data-figure]")}
    assert charts == set(json.loads(page.select_one("#figures").text)) != set()


def test_a_name_is_no_formula_in_a_spreadsheet(web, base):
    study = study_of(compare(web, base, what_if(web, base, name="=1+1")))
    assert [row["name"] for row in table(web, study, "figures")] == ["Base", "'=1+1"]


def test_a_table_that_saves_as_csv_saves_as_latex(web, base):
    study = study_of(compare(web, base, what_if(web, base, name="R&D")))
    assert html(web.get(study.get_absolute_url())).select("a[href^='tables/figures.tex']")
    assert rb"B & R\&D & " in fetched(web, f"{study.get_absolute_url()}tables/figures.tex")


def test_a_title_that_is_refused_keeps_the_notes(web, base):
    page = web.post(f"/runs/{base.pk}/describe", {"name": " ", "notes": "Kept."}, follow=True)
    assert "The title was not changed" in words(page)
    assert (html(page).h1.text, html(page).select_one(".own-notes").text) == ("Base", "Kept.")


def test_to_an_outsider_a_study_and_its_runs_do_not_exist(web, outsider, base):
    study = study_of(sweep(web, base, sizes="4", name="Private sweep"))
    study.share()
    for part in ("", "status", "charts/lines", "tables/options.csv", "report.html"):
        assert outsider.get(f"/studies/{study.pk}/{part}").status_code == 404
    for action in ("cancel", "retry", "share", "revoke", "describe", "rename", "delete"):
        for key in (study.pk, study.token):
            assert outsider.post(f"/studies/{key}/{action}").status_code == 404
    assert outsider.get(f"/s/{study.token}/jobs.csv").status_code == 404
    assert sweep(outsider, base, sizes="4").status_code == compare(outsider, base, base).status_code == 404
    assert "Private sweep" not in words(outsider.get("/studies/"))
