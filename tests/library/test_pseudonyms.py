from django.core.files.uploadedfile import SimpleUploadedFile

from dashboard.library import store
from dashboard.library.models import Item
from tests.dashboard_actions import stored_files
from tests.formats.clusters import SACCT, SCONTROL


def test_no_name_is_left_in_anything_that_is_stored(web, settings):
    texts = {"jobs.txt": SACCT, "nodes.txt": SCONTROL + "   Reason=broken by genomics\n"}
    files = [SimpleUploadedFile(name, text.encode()) for name, text in texts.items()]
    web.post("/upload", {"files": files, "pseudonyms": "on"})
    jobs = store.model(Item.objects.get(kind="workload").latest).jobs
    assert [(job.user, job.name, job.queue) for job in jobs[2:]] == [
        ("user1", "job1", "gpu"),
        ("user2", "job1", "batch"),
    ]
    kept = b"".join(path.read_bytes() for path in stored_files(settings))
    assert not [name for name in (b"genomics", b"vision", b"fold") if name in kept]
