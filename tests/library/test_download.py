import io
import zipfile

from dashboard.library.models import Item
from tests.dashboard_actions import CONF, LWF, THREE_JOBS, stored, upload, words


def test_the_original_comes_back_byte_for_byte(web):
    text = THREE_JOBS.replace("\n", "\r\n")
    response = web.get(f"/library/{stored(web, 'my log.swf', text).pk}/download")
    assert response.getvalue() == text.encode()
    assert response["Content-Disposition"] == 'attachment; filename="my log.swf"'


def test_several_originals_come_as_one_zip(web):
    files = {"leases.lwf": LWF, "study.conf": CONF}
    upload(web, files)
    archive = zipfile.ZipFile(io.BytesIO(web.get(f"/library/{Item.objects.get().pk}/download").getvalue()))
    assert {name: archive.read(name).decode() for name in archive.namelist()} == files


def test_another_format_can_be_uploaded_again(web):
    written = web.get(f"/library/{stored(web).pk}/download?format=lwf").getvalue()
    facts = stored(web, "again.lwf", written).latest.facts
    assert (facts["format"], facts["jobs"]) == ("lwf", 3)


def test_losses_are_shown_before_the_download(web):
    item = stored(web, "leases.lwf", LWF.replace("<start/>", '<start><exact time="02:00:00.00"/></start>'))
    assert "What SWF loses" in words(web.get(f"/library/{item.pk}/losses?format=swf"))
    assert "Nothing is lost" in words(web.get(f"/library/{item.pk}/losses?format=json"))


def test_a_name_cannot_break_the_header_or_name_a_folder(web):
    item = stored(web)
    web.post(f"/library/{item.pk}/rename", {"name": "../a\nb"})
    assert web.get(f"/library/{item.pk}/download?format=json").filename == ".._a_b.json"


def test_an_unknown_format_or_version_is_refused(web):
    address = f"/library/{stored(web).pk}/download"
    assert "can be written as" in web.get(f"{address}?format=dcworms").text
    assert [web.get(f"{address}?version={number}").status_code for number in (2, "two")] == [404, 404]
