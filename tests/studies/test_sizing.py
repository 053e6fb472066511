import pytest

from dashboard.runs import lifecycle
from dashboard.runs.models import State
from dashboard.studies.outcome import Outcome
from tests.dashboard_actions import ask, html, run_of, stored, swf, words, work
from tests.studies.actions import study_of, work_off


def size(web, base, **fields):
    return web.post(f"/studies/new?from={base.pk}&kind=sizing", fields)


def finished(study):
    work_off()
    study.refresh_from_db()
    return Outcome(study)


@pytest.mark.parametrize(
    ("fields", "answer"),
    [
        # All three jobs start at once on 3 + 4 + 1 nodes. On seven, the last waits 100 s.
        ({"target": "1m"}, "8 nodes will do: the 95th-percentile wait is 0 s"),
        ({"target": "1h"}, "With 3 nodes, less work is completed (2 of 3 jobs)"),
        (
            {"target": "1m", "most": 7},
            "With 7 nodes, where the search ends, the 95th-percentile wait is 1 min 40 s",
        ),
        ({"target": "1h", "most": 3}, "Even with 3 nodes, not all of the 3 jobs are done: 1 rejected"),
    ],
)
def test_the_search_answers_and_shows_the_sizes_it_tried(web, base, fields, answer):
    study = study_of(size(web, base, **fields))
    found = finished(study)
    assert answer in words(web.get(study.get_absolute_url()))
    traces = web.get(f"/studies/{study.pk}/charts/search").json()["data"]
    drawn = [x for trace in traces if "text" in trace for x in trace["x"]]
    assert sorted(drawn) == sorted(option["resize_nodes"] for option in found.rows())


def test_a_failed_run_pauses_the_search_rather_than_count_as_too_small(web, base):
    study = study_of(size(web, base, target="1m"))
    assert "8 nodes: simulating" in words(web.get(study.get_absolute_url()))
    lifecycle.end(lifecycle.claim(study.tried()[-1].run_id), State.FAILED, error="The disk is full.")
    lifecycle.moved_on.send(None)
    assert finished(study).answer() == ["The search has not reached an answer."]
    web.post(f"/studies/{study.pk}/retry")
    assert finished(study).answer()[0].startswith("8 nodes will do")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"target": "soon"}, "not a length of time"), ({"target": "1h", "unit": "gpus"}, "no GPU nodes")],
)
def test_a_question_that_cannot_be_asked_says_why(web, base, fields, cause):
    assert cause in words(size(web, base, **fields))


def test_a_wait_just_past_the_target_is_not_rounded_onto_it(web):
    # On one node the second job waits 1 h 10 s, which is usually written 1 h.
    base = work(run_of(ask(web, stored(web, text=swf(*[(0, 3610, 1)] * 2, procs=1)))))
    study = study_of(size(web, base, target="1h"))
    assert study.name == "Fewest nodes for three to wait under 1 h"
    assert finished(study).answer()[1] == "With 1 node, the 95th-percentile wait is 1 h 10 s."
    assert "1 h 10 s" in html(web.get(study.get_absolute_url())).select_one("tbody tr").text
    assert "95th-percentile wait: 1 h 10 s" in web.get(f"/studies/{study.pk}/charts/search").text
