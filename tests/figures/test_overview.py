from scheduler.figures.overview import MOST_BARS, overview
from scheduler.figures.view import View
from tests.making import job, run


def test_too_many_bars_become_an_image_above_the_power():
    traces = overview(run([job(n) for n in range(MOST_BARS + 1)], 4), View())["data"]
    assert (traces[0]["type"], traces[-1]["yaxis"]) == ("image", "y2")
