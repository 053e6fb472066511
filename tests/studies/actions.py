"""What a user, and the worker, do with studies."""

import csv
import io

from dashboard.runs.models import Run
from dashboard.studies.models import Study
from tests.dashboard_actions import run_of, words, work


def study_of(response):
    assert response.status_code == 302, words(response)
    return Study.objects.get(pk=response.url.split("/")[2])


def sweep(web, base, **fields):
    return web.post(f"/studies/new?from={base.pk}", fields)


def what_if(web, base, **changes):
    return work(run_of(web.post(f"/runs/{base.pk}/what-if", changes)))


def compare(web, *runs):
    return web.post("/studies/compare", {"run": [run.pk for run in runs]})


def work_off():
    while run := Run.objects.filter(state="queued").last():
        work(run)


def fetched(client, address):
    return b"".join(client.get(address).streaming_content)


def table(web, study, name):
    text = fetched(web, f"/studies/{study.pk}/tables/{name}.csv").decode()
    return list(csv.DictReader(io.StringIO(text)))
