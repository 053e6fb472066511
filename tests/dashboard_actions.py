"""What a user does, through Django's test client, and small inputs whose results can be worked out."""

from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile

from dashboard.library.models import Item
from dashboard.runs import tasks
from dashboard.runs.models import Run


def swf(*jobs, procs=4):
    """Each job is (submit, run time, width), and asks for exactly its run time."""
    rows = [
        f"{number} {submit} -1 {run} {width} -1 -1 {width} {run} -1 1 1 -1 -1 -1 -1 -1 -1\n"
        for number, (submit, run, width) in enumerate(jobs, 1)
    ]
    return (f"; MaxProcs: {procs}\n" if procs else "") + "".join(rows)


# On four nodes the second waits 100 s. The third waits 200 s under fcfs, and none if it may backfill.
THREE_JOBS = swf((0, 100, 3), (0, 100, 4), (0, 50, 1))
SITE = '{"rackcast": 1, "site": {"name": "Lab", "children": [{"type": "node", "count": 8}]}}'
TARIFF = '{"rackcast": 1, "tariff": {"name": "Flat", "rates": [{"time_s": 0, "price_per_kwh": 0.5}]}}'
CORE = '<res type="CPU" amount="100"/>'
LWF = f"""<lease-workload name="Leases">
  <site>
    <resource-types names="CPU Memory"/>
    <nodes><node-set numnodes="2">{CORE}<res type="Memory" amount="1024"/></node-set></nodes>
  </site>
  <lease-requests>
    <lease-request arrival="00:00:00.00">
      <lease id="1" preemptible="true">
        <nodes><node-set numnodes="1">{CORE}<res type="Memory" amount="512"/></node-set></nodes>
        <start/>
        <duration time="01:00:00.00"/>
      </lease>
    </lease-request>
  </lease-requests>
</lease-workload>
"""
CONF = """[general]
mode: simulated
[simulation]
clock: simulated
resources: in-tracefile
[scheduling]
backfilling: conservative
suspension: all
suspend-rate: 64
[tracefile]
tracefile: leases.lwf
"""


def upload(web, files):
    encoded = {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
    return web.post("/upload", {"files": [SimpleUploadedFile(*file) for file in encoded.items()]})


def stored(web, name="three.swf", text=THREE_JOBS):
    response = upload(web, {name: text})
    assert response.status_code == 302, words(response)
    return Item.objects.first()


def ask(web, workload, **fields):
    return web.post("/runs/new", {"workload": workload.latest.pk, "site": "own", **fields})


def run_of(response):
    assert response.status_code == 302, words(response)
    return Run.objects.get(pk=response.url.split("/")[2])


def work(run):
    tasks.execute(run.pk)
    run.refresh_from_db()
    return run


def html(response):
    return BeautifulSoup(response.content, "lxml")


def words(response):
    return " ".join(html(response).get_text(" ").split())


def every_section(client, address):
    """The HTML of a result's page, with each of its sections opened in turn."""
    tabs = html(client.get(address)).select("a[data-section]")
    return "".join(client.get(address + tab["href"]).text for tab in tabs)


def stored_files(settings):
    return [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]


def empty_bin(web):
    listed = html(web.get("/bin/")).select_one("[name=things]")
    assert web.post("/bin/empty", {"things": listed["value"] if listed else ""}).status_code == 302
