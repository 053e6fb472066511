import gzip
import io
import zipfile

import pytest

from dashboard.editor import source
from dashboard.library import store
from dashboard.library.models import Item
from scheduler.formats import json_format
from scheduler.model.workload import Job, Phase, Tasks, Workload
from tests.dashboard_actions import CONF, LWF, SITE, THREE_JOBS, ask, run_of, stored, swf, upload, work
from tests.editor.editing import Tab


def test_saving_makes_a_version_of_the_text_and_an_earlier_run_keeps_its_own(web):
    item = stored(web, "log.swf.gz", gzip.compress(THREE_JOBS.encode()))
    run = run_of(ask(web, item))
    tab, text = Tab.of(web, item), "; A remark\n" + swf((0, 10, 1))
    tab.retype(THREE_JOBS, text)
    tab.send("save")
    assert [(version.number, version.facts["jobs"]) for version in item.versions.all()] == [(2, 1), (1, 3)]
    assert store.sources(item.latest)[0].data.decode() == text
    assert work(run).summary["jobs"] == 3


def test_an_error_names_its_line_and_the_text_is_kept_for_the_next_visit(web):
    item = stored(web, "leases.lwf", LWF)
    tab = Tab.of(web, item)
    assert tab.retype("</site>", "</sight>")["line"] == 5
    assert tab.send("save")["line"] == 5
    assert item.versions.count() == 1
    assert Tab.of(web, item).send("source")["text"] == LWF.replace("</site>", "</sight>")
    tab.send("source/revert")
    assert tab.send("source")["text"] == LWF


def test_a_workload_cannot_turn_into_a_site(web):
    assert "no longer describes one workload" in Tab.of(web, stored(web)).retype(THREE_JOBS, SITE)["error"]


@pytest.mark.parametrize("in_a_zip", [False, True])
def test_one_of_several_files_is_edited_and_the_others_stay(web, in_a_zip):
    files = {"study.conf": CONF.encode(), "leases.lwf": LWF.encode()}
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for file in files.items():
            archive.writestr(*file)
    upload(web, {"study.zip": packed.getvalue()} if in_a_zip else files)
    tab = Tab.of(web, item := Item.objects.get())
    tab.retype("01:00:00", "02:00:00", file=1)
    tab.send("save")
    workload = store.model(item.latest)
    assert (workload.jobs[0].limit_s, float(workload.settings["suspend_rate"])) == (7200, 64)


def test_any_item_can_be_edited_as_json(web):
    tab = Tab.of(web, stored(web, "lab.json", SITE))
    tab.retype('"count": 8', '"count": 9', view="json")
    tab.send("source/apply")
    assert tab.model.nodes == 9
    tab.send("undo")
    assert tab.model.nodes == 8


@pytest.fixture
def phased(web):
    job = Job("a", 60, (Tasks(),), limit_s=3600, user="genomics", phases=(Phase(600, gpu=40), Phase(300)))
    return Tab.of(web, stored(web, "phased.json", json_format.dumps(Workload((job,)))))


def test_what_a_format_cannot_hold_is_listed_and_survives_an_edit_in_it(phased):
    [before] = phased.model.jobs
    assert any("phases" in loss for loss in phased.send("source", view="lwf")["losses"])
    phased.retype('arrival="00:01:00', 'arrival="00:02:00', view="lwf")
    phased.send("source/apply")
    phased.retype('id="a"', 'id="b"', view="lwf")
    phased.send("save")
    [after] = store.model(phased.draft.item.latest).jobs
    assert (after.id, after.submit_s, after.phases, after.user) == ("b", 120, before.phases, "genomics")


def test_text_that_overrides_a_hidden_detail_says_so(phased):
    phased.retype("00:15:00", "00:20:00", view="lwf")
    assert "job a" in phased.send("source/apply")["notice"]
    assert phased.model.jobs[0].work_s == 1200


def test_accents_survive_an_old_encoding_declaration(web):
    tab = Tab.of(web, stored(web, "leases.lwf", '<?xml version="1.0" encoding="ISO-8859-1"?>\n' + LWF))
    tab.retype("Leases", "Poznań café")
    tab.send("source/apply")
    assert tab.model.name == "Poznań café"


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_JOBS"])
def test_text_past_the_limit_is_refused_with_the_way_out(web, monkeypatch, limit):
    monkeypatch.setattr(source, limit, 2)
    assert "download it" in Tab.of(web, stored(web)).send("source", view="json")["unavailable"]
