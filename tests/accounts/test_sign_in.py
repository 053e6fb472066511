import time
from io import StringIO

import pytest
from django.core.management import call_command
from django.test import Client

from dashboard.accounts import signin
from tests.dashboard_actions import words


def test_the_printed_link_signs_the_owner_in(client, owner):
    printed = StringIO()
    call_command("signin_link", stdout=printed)
    assert client.get("/").status_code == 403
    response = client.get(printed.getvalue().strip(), follow=True)
    assert (response.status_code, response.wsgi_request.user) == (200, owner)


def test_an_altered_link_signs_nobody_in(client, owner):
    response = client.get(signin.link(owner) + "x")
    assert "not valid" in words(response)
    assert client.get("/").status_code == 403


def test_a_link_expires_after_a_week(client, owner, monkeypatch):
    link, now = signin.link(owner), time.time()
    monkeypatch.setattr(time, "time", lambda: now + 7 * 86_400 + 60)
    assert client.get(link).status_code == 403


def test_alone_on_a_laptop_the_link_also_opens_a_second_browser(owner):
    link = signin.link(owner)
    assert [Client().get(link).status_code for _ in range(2)] == [302, 302]


@pytest.mark.parametrize("shared_by", ["address", "account"])
def test_on_a_shared_server_a_link_works_once_within_an_hour(owner, settings, monkeypatch, shared_by):
    if shared_by == "address":
        settings.PUBLIC_URL = "http://testserver"
    else:
        type(owner).objects.create(username="genomics")
    link, now = signin.link(owner), time.time()
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda: now + 3660)
        assert Client().get(link).status_code == 403
    assert [Client().get(link).status_code for _ in range(2)] == [302, 403]


def test_another_installations_link_does_not_work(client, owner, settings):
    link = signin.link(owner)
    settings.SECRET_KEY = "another installation's key"
    assert client.get(link).status_code == 403


def test_pages_allow_scripts_from_this_server_only(web):
    policy = set(web.get("/")["Content-Security-Policy"].split("; "))
    assert {"default-src 'self'", "style-src 'self' 'unsafe-inline'", "img-src 'self' data: blob:"} <= policy
    assert not any(rule.startswith("script-src") for rule in policy)


def test_a_form_from_another_site_is_refused(web):
    web.handler.enforce_csrf_checks = True
    assert web.post("/runs/new").status_code == 403
