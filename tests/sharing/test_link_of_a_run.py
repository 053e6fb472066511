import pytest

from tests.dashboard_actions import ask, html, run_of, stored, words, work


@pytest.fixture
def run(web):
    return work(run_of(ask(web, stored(web), name="March study")))


def share(web, run):
    return html(web.post(f"/runs/{run.pk}/share")).select_one("#share-url")["value"]


def test_a_link_opens_without_an_account_until_it_is_revoked(web, client, run):
    link = share(web, run)
    assert share(web, run) == link
    assert "March study" in words(client.get(link))
    web.post(f"/runs/{run.pk}/revoke")
    assert share(web, run) != link
    assert client.get(link).status_code == 404


def test_a_shared_page_leads_nowhere_else_and_sends_no_referrer(web, client, run):
    response = client.get(share(web, run))
    assert response["Referrer-Policy"] == "no-referrer"
    assert not response.cookies
    assert [link["href"] for link in html(response).select("a[href^='/']")] == ["/manual/results"]
    for secret in (run.pk, run.workload_id, run.workload.item_id):
        assert secret not in response.text


def test_deleting_the_run_ends_its_link(web, client, run):
    link = share(web, run)
    web.post(f"/runs/{run.pk}/delete")
    assert client.get(link).status_code == 404


@pytest.mark.parametrize(
    ("address", "warned"), [("http://127.0.0.1:8000", True), ("https://lab.example", False)]
)
def test_the_link_has_the_public_address_and_warns_on_loopback(web, run, settings, address, warned):
    settings.PUBLIC_URL = address
    assert share(web, run).startswith(f"{address}/s/")
    assert ("works only on this computer" in words(web.post(f"/runs/{run.pk}/share"))) is warned
