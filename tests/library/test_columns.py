import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from dashboard.library import store
from dashboard.library.models import Item
from tests.dashboard_actions import html, stored_files, upload, words
from tests.formats.clusters import MACHINES, PODS

FILES = {"pods.csv": PODS, "machines.csv": MACHINES}


def answer(response, **changes):
    """The form as a browser would send it."""
    form, data = html(response).select_one("[data-columns]"), {}
    for field in form.select("input"):
        data.setdefault(field["name"], []).append(field["value"])
    for field in form.select("select"):
        data[field["name"]] = (field.select_one("[selected]") or field.option)["value"]
    return data | changes


def send(web, files, data):
    return web.post(
        "/upload", {"files": [SimpleUploadedFile(n, t.encode()) for n, t in files.items()], **data}
    )


def first_row(response):
    return [cell.text for cell in html(response).select("[data-read] tbody tr")[0].select("td")]


def test_unknown_headings_bring_a_guess_and_nothing_is_stored(web, settings):
    response = upload(web, FILES)
    assert first_row(response)[:8] == ["a", "10 s", "1 min", "10 min", "", "1.5", "2 GB", "0.25"]
    assert stored_files(settings) == []


def test_the_preview_follows_a_change_of_unit_or_kind(web):
    asked = upload(web, FILES)
    assert first_row(web.post("/upload/columns", answer(asked, **{"unit-memory_mb": "MB"})))[6] == "2 MB"
    as_nodes = web.post("/upload/columns", answer(asked, kind="nodes"))
    assert "Line 2: cores is 1.5; it must be a whole number" in words(as_nodes)


def test_each_table_is_asked_about_in_turn_and_all_are_stored_together(web):
    second = send(web, FILES, answer(upload(web, FILES), **{"unit-memory_mb": "MB"}))
    assert (first_row(second)[0], Item.objects.count()) == ("m1", 0)
    assert send(web, FILES, answer(second)).status_code == 302
    assert store.model(Item.objects.get(kind="workload").latest).jobs[0].memory_mb == 2
    assert store.model(Item.objects.get(kind="site").latest).cores == 48


def test_a_fault_past_the_preview_keeps_the_choices(web):
    files = {"log.csv": "arrival,took\n" + "1,5\n" * 300 + "2,slow\n"}
    refused = send(web, files, answer(upload(web, files), **{"column-run_s": "took"}))
    assert "line 302" in words(refused)
    assert answer(refused)["column-run_s"] == "took"


def test_markup_in_a_heading_or_a_cell_stays_text(web):
    page = html(upload(web, {"log.csv": 'arrival,"<em>a</em>"\n1,<em>b</em>\n'}))
    assert ("<em>b</em>" in page.text, page.select("em")) == (True, [])


@pytest.mark.parametrize(
    "sample", ["", "{}", '{"headings":[],"header_line":1,"lines":[],"rows":[[]],"delimiter":""}']
)
def test_a_damaged_form_is_a_bad_request(web, sample):
    assert web.post("/upload/columns", {"sample": sample, "kind": "jobs"}).status_code == 400
