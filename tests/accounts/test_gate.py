import re

import pytest
from django.urls import URLResolver, get_resolver

from dashboard.runs.models import Run
from tests.dashboard_actions import ask, run_of, stored, words, work


def routes(patterns=None, prefix="/"):
    for entry in patterns or get_resolver().url_patterns:
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, prefix + str(entry.pattern))
        else:
            yield prefix + str(entry.pattern)


def filled(route, key):
    return re.sub("<.*?>", "gantt", route.replace("<key>", key))


@pytest.fixture
def item(web):
    return stored(web, "secret-log.swf")


@pytest.fixture
def run(web, item):
    return work(run_of(ask(web, item, name="Private study")))


def test_nothing_is_readable_when_signed_out(client, run, item):
    for route in routes():
        response = client.get(filled(route, item.pk if route.startswith("/library") else run.pk))
        closed = {"/s/": {404}, "/api/": {401, 404, 405}}.get(route[: route.find("/", 1) + 1], {403})
        assert response.status_code in closed, route


def test_to_an_outsider_no_object_exists(outsider, run, item):
    keyed = [route for route in routes() if "<key>" in route]
    assert len(keyed) > 20
    for route in keyed:
        address = filled(route, item.pk if route.startswith("/library") else run.pk)
        assert {outsider.get(address).status_code, outsider.post(address).status_code} - {405} == {404}, route


def test_an_outsiders_lists_and_forms_show_nothing_of_others(outsider, run, item):
    version = item.latest.pk
    for address in [
        "/",
        "/runs/",
        "/workloads/",
        f"/runs/new?workload={version}",
        f"/upload/report?of={version}",
        f"/runs/new?again={run.pk}",
    ]:
        text = words(outsider.get(address))
        assert "secret-log" not in text
        assert "Private study" not in text


def test_an_outsider_cannot_run_anothers_workload(outsider, item):
    assert ask(outsider, item).status_code == 422
    assert not Run.objects.exists()


def test_a_share_token_changes_nothing(outsider, run):
    run.share()
    token = run.token
    for action in ["cancel", "share", "revoke", "describe", "what-if", "rename", "delete"]:
        for prefix in ["s", "runs"]:
            assert outsider.post(f"/{prefix}/{token}/{action}", {"name": "Taken"}).status_code == 404
