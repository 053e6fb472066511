import gzip
import io
import zipfile

import pytest

from dashboard.editor import source
from dashboard.library import store
from dashboard.library.models import Item
from tests.dashboard_actions import (
    CONF,
    LWF,
    SITE,
    THREE_JOBS,
    ask,
    html,
    run_of,
    stored,
    swf,
    upload,
    words,
    work,
)


def text_of(response):
    return html(response).textarea.text.removeprefix("\n")


def test_saving_makes_a_version_and_an_earlier_run_keeps_its_own(web):
    item = stored(web, "log.swf.gz", gzip.compress(THREE_JOBS.encode()))
    run = run_of(ask(web, item))
    address = f"/library/{item.pk}/source"
    assert text_of(web.get(address)) == THREE_JOBS
    web.post(address, {"text": swf((0, 10, 1))})
    assert [(version.number, version.facts["jobs"]) for version in item.versions.all()] == [(2, 1), (1, 3)]
    assert work(run).summary["jobs"] == 3


def test_an_error_marks_its_line_and_keeps_the_text(web):
    item = stored(web, "leases.lwf", LWF)
    broken = LWF.replace("</site>", "</textarea>")
    response = web.post(f"/library/{item.pk}/source", {"text": broken})
    assert (text_of(response), html(response).textarea["data-line"]) == (broken, "5")
    assert item.versions.count() == 1


def test_a_workload_cannot_turn_into_a_site(web):
    response = web.post(f"/library/{stored(web).pk}/source", {"text": SITE})
    assert "no longer describes one workload" in words(response)


@pytest.mark.parametrize("in_a_zip", [False, True])
def test_one_of_several_files_is_edited_and_the_others_stay(web, in_a_zip):
    files = {"study.conf": CONF.encode(), "leases.lwf": LWF.encode()}
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for file in files.items():
            archive.writestr(*file)
    upload(web, {"study.zip": packed.getvalue()} if in_a_zip else files)
    item = Item.objects.get()
    web.post(f"/library/{item.pk}/source?file=1", {"text": LWF.replace("01:00:00", "02:00:00")})
    workload = store.model(item.latest)
    assert (workload.jobs[0].limit_s, float(workload.settings["suspend_rate"])) == (7200, 64)


def test_any_item_can_be_edited_as_json(web):
    item = stored(web)
    address = f"/library/{item.pk}/source?file=json"
    web.post(address, {"text": text_of(web.get(address)).replace('"id":"3"', '"id":"last"')})
    assert [job.id for job in store.model(item.latest).jobs] == ["1", "2", "last"]


def test_accents_survive_an_old_encoding_declaration(web):
    text = '<?xml version="1.0" encoding="ISO-8859-1"?>\n' + LWF
    item = stored(web, "leases.lwf", text)
    web.post(f"/library/{item.pk}/source", {"text": text.replace("Leases", "Poznań café")})
    assert store.model(item.latest).name == "Poznań café"


def test_a_save_from_a_stale_tab_keeps_both_edits_and_says_so(web):
    item = stored(web)
    address = f"/library/{item.pk}/source?version=1"
    web.post(address, {"text": swf((0, 10, 1))})
    response = web.post(address, {"text": swf((0, 10, 1), (5, 10, 1))}, follow=True)
    assert "You edited version 1" in words(response)
    assert [version.facts["jobs"] for version in item.versions.all()] == [2, 1, 3]


def test_a_file_too_large_for_the_editor_is_offered_for_download(web, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 10)
    response = web.get(f"/library/{stored(web).pk}/source")
    assert "too large to edit here" in words(response)
    assert html(response).textarea is None
