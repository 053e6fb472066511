import plotly.graph_objects as go
import pytest

from scheduler.figures.catalogue import figures
from scheduler.figures.view import View
from scheduler.model.site import Gpu, Node, Site
from scheduler.model.workload import After, Job, Parent, Tasks, Workload
from scheduler.simulation import simulate


@pytest.fixture(scope="module")
def diamond():
    """Of the two middle jobs, `slow` holds up the last."""
    plan = {
        "first": (10, ()),
        "quick": (5, ("first",)),
        "slow": (50, ("first",)),
        "last": (10, ("quick", "slow")),
    }
    jobs = tuple(
        Job(
            name,
            0,
            (Tasks(gpus=1),),
            run_s,
            user="ops",
            after=After(tuple(map(Parent, after))) if after else None,
        )
        for name, (run_s, after) in plan.items()
    )
    return simulate(Workload(jobs), Site((Node(count=2, gpus=(Gpu(1, memory_mb=40_960),)),)))


def test_figures_with_nothing_to_show_stay_away(small, diamond):
    assert {"workflow", "gpu_map"} <= figures(diamond).keys() - figures(small).keys()


def test_a_run_in_which_nothing_ran_has_only_a_schedule():
    result = simulate(Workload((Job("1", 5, (Tasks(2),), run_s=1),)), Site.of_nodes(1))
    assert list(figures(result)) == ["gantt"]
    assert figures(result)["gantt"](result, View())["layout"]["xaxis"]["range"] == [5, 6]


@pytest.mark.parametrize("view", [View(), View(rows="job", job="slow", gpu=1, width=380, dark=True)])
def test_plotly_accepts_every_figure(diamond, view):
    for build in figures(diamond).values():
        assert go.Figure(build(diamond, view)).data


def test_the_workflow_draws_the_critical_path_through_the_slow_job(diamond):
    _, path, jobs = figures(diamond)["workflow"](diamond, View())["data"]
    names = dict(zip(zip(jobs["x"], jobs["y"], strict=True), jobs["customdata"], strict=True))
    passed = [names[place] for place in zip(path["x"], path["y"], strict=True) if place in names]
    assert sorted(passed) == ["first", "last", "slow", "slow"]


def test_the_gpu_map_shows_memory_in_gigabytes(diamond):
    figure = figures(diamond)["gpu_map"](diamond, View(metric="usedmem", start=1, end=9))
    assert [set(row) for row in figure["data"][0]["z"]] == [{20}, {0}]
