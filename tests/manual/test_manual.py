from urllib.parse import urljoin, urlsplit

import pytest
from django.urls import get_resolver

from dashboard.manual import pages
from dashboard.manual.topics import TOPICS
from tests.dashboard_actions import html

pytestmark = pytest.mark.django_db


def test_every_link_and_image_of_the_manual_and_every_topic_leads_somewhere(client):
    served = {f"/manual/{name}": html(client.get(f"/manual/{name}")) for name in pages.sources()}
    wanted = {f"/manual/{topic}" for topic in TOPICS.values()}
    for address, page in served.items():
        wanted |= {urljoin(address, link["href"]) for link in page.select(".manual a")}
        for image in page.select("article img"):
            assert client.get(urljoin(address, image["src"])).getvalue().startswith(b"\x89PNG")
    for link in map(urlsplit, wanted):
        if not link.netloc:
            assert not link.fragment or served[link.path].find(id=link.fragment), link
            assert served[link.path].select_one("article h1")


def test_each_topic_is_for_a_view_that_exists():
    for name in TOPICS:
        resolver, (*spaces, last) = get_resolver(), name.split(":")
        for space in spaces:
            resolver = resolver.namespace_dict[space][1]
        assert last in resolver.reverse_dict or last in resolver.namespace_dict, name


def test_a_page_links_to_its_part_of_the_manual(web, client, example_run):
    run = example_run("gpus")
    own = run.get_absolute_url()
    for visitor, address, topic in [
        (web, "/tariffs/", "tariffs"),
        (web, own, "results"),
        (web, f"{own}play", "play"),
        (client, f"{run.share()}play", "play"),
    ]:
        assert html(visitor.get(address)).select_one("a.to-manual")["href"] == f"/manual/{topic}"


@pytest.mark.parametrize("name", ["nothing", "write_settings", "play.md", "images/nothing.png"])
def test_what_is_no_page_is_not_found(client, name):
    assert client.get(f"/manual/{name}").status_code == 404
