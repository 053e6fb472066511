import polars as pl
import pytest

from scheduler.figures.boxes import Sample, wait_boxes
from scheduler.figures.view import View


def jobs(**waits):
    rows = [(account, float(wait)) for account, own in waits.items() for wait in own]
    return pl.DataFrame(rows, ["account", "wait_s"], orient="row").with_columns(
        counted=True, kind=pl.lit("best-effort")
    )


def test_a_box_marks_observed_waits_and_the_group_that_waits_most_comes_first():
    figure = wait_boxes([Sample(jobs(idle=[0], busy=range(10, 1001, 10)))], View(), "account")
    box, dots = figure["data"]
    assert figure["layout"]["yaxis"]["ticktext"] == ["All groups", "busy", "idle"]
    marks = [box[name][1] for name in ("lowerfence", "q1", "median", "q3", "upperfence")]
    assert (marks, dots["x"][1]) == ([50, 250, 500, 750, 950], 1000)


@pytest.mark.parametrize(("log", "median", "kind"), [(True, 1, "log"), (False, 0, None)])
def test_no_wait_is_drawn_at_the_start_of_either_axis(log, median, kind):
    figure = wait_boxes([Sample(jobs(a=[0, 0, 30]))], View(), "account", log=log)
    assert (figure["data"][0]["median"], figure["layout"]["xaxis"].get("type")) == ([median], kind)
    assert "50% within 0 s" in figure["data"][1]["hovertext"][0]
