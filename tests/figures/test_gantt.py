import base64
import io

import pytest
from PIL import Image, ImageColor

from scheduler.figures.gantt import gantt, job_at
from scheduler.figures.style import BLUE
from scheduler.figures.view import View
from scheduler.model.site import Gpu, Node, Site
from scheduler.model.workload import Job, Tasks, Workload
from scheduler.simulation import simulate


def bars(figure, name):
    """Each bar of that kind as (job, start, end, top row, bottom row)."""
    return {
        (job, base, base + length, round(y - height / 2, 3), round(y + height / 2, 3))
        for trace in figure["data"]
        if trace.get("name") == name and "base" in trace
        for job, base, length, y, height in zip(
            *(trace[key] for key in ("customdata", "base", "x", "y", "width")), strict=True
        )
    }


def legend(figure):
    return [trace["name"] for trace in figure["data"] if trace.get("showlegend")]


def hovers(figure):
    return " ".join(text for trace in figure["data"] for text in trace.get("hovertext", ()))


def test_jobs_that_share_a_node_lie_side_by_side_on_their_cores(small):
    assert bars(gantt(small, View()), "Run") == {
        ("a", 0, 100, 0, 0.25),
        ("b", 0, 50, 0.25, 1),
        ("c", 100, 200, 0, 2),
    }


def test_the_unused_part_of_a_request_follows_its_run(small):
    assert bars(gantt(small, View()), "Requested, not used") == {("a", 100, 160, 0, 0.25)}


def test_job_rows_show_waits_and_jobs_that_never_ran(small):
    figure = gantt(small, View(rows="job"))
    assert bars(figure, "Waiting") == {("c", 10, 100, 2.3, 2.7)}
    assert [bar[:3] for bar in bars(figure, "Never ran")] == [("huge", 20, 20)]
    assert figure["layout"]["yaxis"]["ticktext"] == ["a", "b", "c", "huge"]


def test_job_rows_leave_out_jobs_that_have_gone(small):
    assert gantt(small, View(rows="job", start=60, end=90))["layout"]["yaxis"]["ticktext"] == ["a", "c"]


def test_the_legend_names_only_what_is_drawn(small):
    assert legend(gantt(small, View(colour="wait"))) == ["No wait", "Up to 10 min", "Requested, not used"]


def test_a_users_markup_stays_text(small):
    figure = gantt(small, View())
    assert "&lt;b&gt;ops&lt;/b&gt;" in legend(figure)
    assert "<b>ops" not in hovers(figure)


def test_the_hover_names_nodes_and_gpus():
    jobs = (Job("1", 0, (Tasks(gpus=2),), run_s=60),)
    result = simulate(Workload(jobs), Site((Node("dgx", gpus=(Gpu(4),)),)))
    assert "Nodes: dgx<br>GPUs: dgx #0 #1" in hovers(gantt(result, View()))


def test_a_requeued_run_is_drawn_as_lost_beside_the_reservation_that_ended_it():
    jobs = (Job("1", 0, (Tasks(),), 1000, 1000), Job("2", 10, (Tasks(),), 50, 50, start_s=100))
    settings = {"suspension": "none", "preemption": "reservations"}
    figure = gantt(simulate(Workload(jobs), Site.of_nodes(1), policy="haizea", settings=settings), View())
    assert bars(figure, "Work lost") == {("1", 0, 100, 0, 1)}
    assert bars(figure, "Reservation") == {("2", 100, 150, 0, 1)}
    assert legend(figure) == ["Best-effort", "Reservation", "Work lost"]


def test_only_the_selected_job_keeps_its_full_colour(small):
    lit = [trace for trace in gantt(small, View(job="b"))["data"] if "opacity" not in trace]
    assert bars({"data": lit}, "Run") == {("b", 0, 50, 0.25, 1)}


def test_a_node_that_is_off_to_the_end_gets_a_finite_bar():
    jobs = (Job("1", 0, (Tasks(),), run_s=1000),)
    result = simulate(
        Workload(jobs), Site.of_nodes(2), settings={"power_down_after": 100, "transitions": False}
    )
    [(_, start, end, top, bottom)] = bars(gantt(result, View()), "Node powered down")
    assert (start, top, bottom) == (100, 1, 2)
    assert end == pytest.approx(1000, abs=5)


def test_a_crowded_schedule_is_an_image_that_a_full_site_fills(crowded):
    image = gantt(crowded, View())["data"][0]
    pixels = Image.open(io.BytesIO(base64.b64decode(image["source"].split(",")[1]))).convert("RGBA")
    assert pixels.width * image["dx"] == pytest.approx(10_000)
    for (low, high), value in zip(pixels.getextrema(), (*ImageColor.getrgb(BLUE), 255), strict=True):
        assert (low, high) == pytest.approx((value, value), abs=5)


def test_zooming_into_a_crowded_schedule_brings_back_bars(crowded):
    figure = gantt(crowded, View(start=5001, end=5009, first_node=1, end_node=3))
    assert {bar[0] for bar in bars(figure, "Run")} == {"j2001", "j2002"}


@pytest.mark.parametrize(("rows", "row"), [("node", 2.5), ("job", 2002.5)])
def test_a_point_of_the_image_finds_its_job(crowded, rows, row):
    assert job_at(crowded, View(rows=rows), 5005, row) == 2002


def test_a_point_on_an_idle_node_finds_no_job(small):
    assert job_at(small, View(), 50, 1.5) is None
