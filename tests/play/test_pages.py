import pytest

from dashboard.play import views
from dashboard.runs.models import Run
from scheduler.examples import LESSONS
from tests.dashboard_actions import html, words
from tests.studies.actions import work_off


@pytest.fixture
def pair(web):
    address = web.post("/examples/backfilling/run").url
    assert "Simulating" in words(web.get(address))
    work_off()
    easy, fcfs = Run.objects.order_by("created_at")
    assert address == f"/runs/{easy.pk}/play?with={fcfs.pk}"
    return easy, fcfs


def test_an_address_between_two_instants_shows_the_earlier(web, pair):
    easy, fcfs = pair
    frame = web.get(f"/runs/{easy.pk}/play-instant?with={fcfs.pk}&at=700").json()
    assert (frame["at"], frame["clock"], frame["step"]) == (600, "10 min", 2)
    assert ["Backfilled" in side["html"] for side in frame["sides"]] == [True, False]
    # Both end at 160 min, and solve's reservation is drawn only under EASY.
    assert [side["figure"]["layout"]["xaxis"]["range"] for side in frame["sides"]] == [[0, 9600]] * 2
    notes = [side["figure"]["layout"]["annotations"] for side in frame["sides"]]
    names = [[note for note in side if note["text"].endswith("reserved")] for side in notes]
    assert [(name["text"], name["x"]) for name in names[0]] == [("solve reserved", 3600)]
    assert names[1] == []


@pytest.mark.parametrize(("query", "at"), [("at=soon", 0), ("at=-5", 0), ("step=999&zoom=12", 9600)])
def test_a_strange_address_shows_the_nearest_instant(web, pair, query, at):
    assert web.get(f"/runs/{pair[0].pk}/play-instant?{query}").json()["at"] == at


def test_a_policy_that_has_run_is_not_run_again(web, pair):
    easy, fcfs = pair
    assert web.post(f"/runs/{easy.pk}/play-beside", {"policy": "fcfs"}).url.endswith(f"with={fcfs.pk}")
    refused = web.post(f"/runs/{easy.pk}/play-beside", {"policy": "nonsense"}, follow=True)
    assert "The other run was not started" in words(refused)
    assert Run.objects.count() == 2


def test_a_link_plays_another_run_only_by_that_ones_link(web, client, pair):
    easy, fcfs = pair
    easy.share()
    assert "is not shared" in words(client.get(f"/s/{easy.token}/play?with={fcfs.pk}"))
    assert client.get(f"/s/{easy.token}/play-instant?with={fcfs.pk}").status_code == 404
    fcfs.share()
    link = html(web.get(f"/runs/{easy.pk}/play?with={fcfs.pk}")).select_one("#both")["value"]
    assert len(html(client.get(link)).select(".side")) == 2
    query = f"play-instant?with={fcfs.token}&at=900"
    assert "optics" in web.get(f"/runs/{easy.pk}/play-instant?at=900").text
    assert "plot" in client.get(f"/s/{easy.token}/{query}").text
    assert "optics" not in client.get(f"/s/{easy.token}/{query}").text


def test_runs_of_two_workloads_do_not_play_together(web, pair, example_run):
    answer = web.get(f"/runs/{pair[0].pk}/play?with={example_run('gpus').pk}")
    assert "another workload" in words(answer)
    assert len(html(answer).select(".side")) == 1


def test_a_run_that_is_too_large_says_so(web, pair, monkeypatch):
    monkeypatch.setattr(views, "MOST_WATCHED_JOBS", 4)
    assert "Runs of 1 to 4 jobs can be played, and it has 5" in words(web.get(f"/runs/{pair[0].pk}/play"))


@pytest.mark.parametrize("slug", LESSONS)
def test_each_lesson_plays_two_policies_and_says_what_to_look_for(web, slug):
    address = web.post(f"/examples/{slug}/run").url
    work_off()
    page = html(web.get(address))
    assert (len(page.select(".side")), page.select_one(".play-notes").text) == (2, LESSONS[slug].notes)
