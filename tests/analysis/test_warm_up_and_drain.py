import pytest

from scheduler.analysis.headlines import headlines
from tests.making import job, run

# On two nodes: both busy until 200, then one until 500, and one from 300 to 400. The waits are 0, 100, 50, 0.
JOBS = [job(1, width=2), job(2, width=2), job(3, submit=150, run=300), job(4, submit=300)]


@pytest.mark.parametrize(
    ("settings", "wait", "utilization", "queue"),
    [
        ({}, 150 / 4, 800 / 1000, 150 / 500),
        ({"warm_up": 100}, 50 / 2, 600 / 800, 50 / 400),
        ({"leave_out_drain": True}, 150 / 4, 500 / 600, 150 / 300),
        ({"warm_up": 100, "leave_out_drain": True}, 50 / 2, 300 / 400, 50 / 200),
    ],
)
def test_waits_queue_and_utilisation_cover_what_is_measured(settings, wait, utilization, queue):
    result = run(JOBS, 2, **settings)
    figures = [
        result.summary[key] for key in ("mean_wait_s", "utilization", "mean_queue_length", "makespan_s")
    ]
    assert figures == pytest.approx([wait, utilization, queue, 500])
    assert any("leave out" in line.sentence for line in headlines(result)) == bool(settings)


def test_a_warm_up_longer_than_the_run_gives_no_figure_and_says_why():
    result = run(JOBS, 2, warm_up=1000)
    assert (result.summary["mean_wait_s"], result.summary["utilization"]) == (None, None)
    assert any("leaves no time" in line.sentence for line in headlines(result))
