import gzip

import pytest
from django.core.files.storage import default_storage

from dashboard.library.models import Item
from tests.dashboard_actions import (
    CONF,
    LWF,
    SITE,
    TARIFF,
    THREE_JOBS,
    html,
    stored,
    stored_files,
    swf,
    upload,
    words,
)


def test_several_files_become_items_of_their_kinds(web):
    response = upload(
        web, {"log.swf.gz": gzip.compress(THREE_JOBS.encode()), "a.json": SITE, "b.json": TARIFF}
    )
    assert set(Item.objects.values_list("kind", "name")) == {
        ("workload", "log"),
        ("site", "Lab"),
        ("tariff", "Flat"),
    }
    report = web.get(response.url)
    assert "Jobs 3" in words(report)
    form = html(web.get(html(report).select_one("main a.primary")["href"]))
    for item in Item.objects.all():
        assert form.select_one(f"[name={item.kind}] [selected]").text == item.name


def test_a_conf_and_its_trace_become_one_workload(web):
    upload(web, {"leases.lwf": LWF, "study.conf": CONF})
    assert sorted(Item.objects.get().latest.file_names) == ["leases.lwf", "study.conf"]


def test_the_report_counts_what_was_skipped(web):
    response = upload(web, {"log.swf": swf((0, 100, 1), (0, -1, 1))})
    text = words(web.get(response.url))
    assert "Skipped 1" in text
    assert "line 3" in text


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("broken.lwf", LWF.replace("</site>", "</sight>"), "broken.lwf, line 5: "),
        ("page.swf", "<html><body>Not found</body></html>", "page.swf, line 1: this is a web page"),
        ("negative.lwf", LWF.replace('numnodes="1"', 'numnodes="-1"'), "negative.lwf, line 9: "),
        ("absurd.swf", swf((0, 10**15, 1)), "absurd.swf, line 2: "),
        ("twice.swf", THREE_JOBS.replace("\n3 ", "\n1 "), "twice.swf, line 4: "),
        ("empty.swf", "", "empty.swf, line 1: the file is empty"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_stored(web, settings, name, text, message):
    response = upload(web, {"good.json": SITE, name: text})
    assert response.status_code == 422
    assert message in words(response)
    assert (Item.objects.count(), stored_files(settings)) == (0, [])


def test_an_oversized_upload_is_refused_by_name(web, settings):
    settings.MAX_UPLOAD_MB = 1
    response = upload(web, {"small.json": SITE, "large.swf": b" " * 2**21})
    assert "large.swf: the upload is 2 MB, and the limit is 1 MB" in words(response)
    assert not Item.objects.exists()


def test_a_disk_that_fills_up_leaves_nothing_half_made(web, settings, monkeypatch):
    save = default_storage.save

    def save_until_full(name, content):
        if len(stored_files(settings)) == 3:
            raise OSError(28, "No space left on device")
        return save(name, content)

    monkeypatch.setattr(default_storage, "save", save_until_full)
    assert "No space left on device" in words(upload(web, {"log.swf": THREE_JOBS, "site.json": SITE}))
    assert (Item.objects.count(), stored_files(settings)) == (0, [])


def test_markup_in_a_name_stays_text(web):
    item = stored(web, "site.json", SITE.replace("Lab", "<em>Lab</em>"))
    for address in ["/sites/", item.get_absolute_url()]:
        page = html(web.get(address))
        assert "<em>Lab</em>" in page.text
        assert not page.select("em")


def test_a_nul_in_a_name_reaches_no_database(web):
    assert stored(web, "site.json", SITE.replace("Lab", r"L\u0000b")).name == "L\ufffdb"
