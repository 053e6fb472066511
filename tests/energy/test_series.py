import math

import numpy as np
import pytest

from scheduler.energy import gpu
from scheduler.energy.power import stacked
from scheduler.energy.thermal import outlet
from scheduler.energy.window import Window, peaks
from scheduler.model.site import Cooling, Fans, Group, Site
from scheduler.model.workload import Tasks
from tests.analysis.handmade import CARD, Plan, job, node


@pytest.fixture
def racks():
    """Two racks of two nodes. A one-second job fills node 3 while a long one keeps a core of node 0."""
    site = Site((Group((node(count=2, fans=Fans(0.01, 0.02)),), count=2, watts=30),), cooling=Cooling(18, 5))
    plan = Plan(site, job("long", 100), job("spike", 1, tasks=4)).run("long", 0, 100, (0, 1))
    return plan.run("spike", 60, 61, (12, 16)).down(1, 20, 70).result()


@pytest.fixture
def gpus():
    """GPU 3 of 4 works from 10 s to 20 s, and node 0 is off from 30 s."""
    plan = Plan(node(count=2, gpus=(CARD,)), job("train", tasks=Tasks(gpus=1)), job("other", 40))
    plan.run("train", 10, 20, (4, 5), placed=[(1, 2, 0, 1)], units=[(1, "gpu", 1, 1)], gpu=0.5)
    return plan.run("other", 0, 40, (5, 6)).down(0, 30).result()


def test_a_short_peak_survives_the_reduction_to_pixels():
    assert list(peaks(np.array([0, 14, 14.1, 20]), np.array([1, 9, 1, 2]), Window(0, 30, 3))) == [1, 9, 2]


def test_a_window_with_few_steps_shows_them_exactly(racks):
    stack = stacked(racks, Window(50, 65, 100), "rack")
    assert (list(stack.time_s), stack.names) == ([50, 60, 61, 65], ["Rack_0", "Rack_1"])
    assert stack.watts.tolist() == [[180] * 4, [270, 350, 270, 270]]


def test_a_crowded_pixel_shows_its_moment_of_highest_draw(racks):
    stack = stacked(racks, Window(25, 70, 1), "node")
    assert stack.names == ["Enclosures", "node_0", "node_1", "node_2", "node_3"]
    assert stack.watts[:, 0].tolist() == [60, 140, 10, 120, 200]


def test_many_nodes_share_layers(racks):
    stack = stacked(racks, Window(0, 10, 5), "node", most=2)
    assert stack.names[1:] == ["node_0 to node_1", "node_2 to node_3"]
    assert stack.watts[1:, 0].tolist() == [260, 240]


def test_components_that_never_draw_are_left_out_and_cooling_comes_last(racks):
    stack = stacked(racks, Window(0, 10, 5), "component")
    assert dict(zip(stack.names, stack.watts[:, 0], strict=True)) == {
        "Enclosures": 60,
        "Nodes": 400,
        "Processors": 100,
        "Cooling and losses": 112,
    }


def test_a_window_outside_the_run_is_empty(racks, gpus):
    assert stacked(racks, Window(200, 300, 5), "rack").names == []
    assert np.isnan(outlet(racks, Window(200, 300, 5)).values).all()
    assert np.isnan(gpu.fleet(gpus, Window(200, 300, 5), "temperature").values).all()


@pytest.mark.parametrize("batch", [1, 100])
def test_outlet_air_warms_by_power_over_flow(racks, batch, monkeypatch):
    monkeypatch.setattr("scheduler.energy.thermal._BATCH", batch)
    idle, off, one_core, full = (
        18 + w / (1206 * q) for w, q in ((120, 0.01), (10, 0.01), (140, 0.0125), (200, 0.02))
    )
    expected = [[one_core] * 4, [idle, off, idle, idle], [idle] * 4, [idle] * 4]
    assert outlet(racks, Window(0, 100, 4)).values == pytest.approx(np.array(expected))
    assert outlet(racks, Window(60, 61, 1), rows=2).values[:, 0] == pytest.approx([one_core, idle])
    assert outlet(racks, Window(60, 61, 1)).values[3, 0] == pytest.approx(full)


def test_a_node_without_fans_warms_its_air_by_15_degrees_at_full_draw():
    result = Plan(node(count=2), job("a", tasks=4)).run("a", 0, 10, (0, 4)).result()
    heat = outlet(result, Window(0, 10, 1))
    assert heat.values[:, 0] == pytest.approx([35, 20 + 15 * 120 / 200])
    assert heat.assumed


def test_one_gpus_metrics_follow_its_job(gpus):
    series = gpu.single(gpus, Window(0, 40, 4), 3)
    assert list(series["allocated"]) == [0, 100, 0, 0]
    assert list(series["utilization"]) == [0, 50, 0, 0]
    assert list(series["memory"]) == [0, 20_000, 0, 0]
    assert list(series["power"]) == [50, 150, 50, 50]
    assert gpu.names(gpus, [3]) == ["node_1 gpu1"]


def test_temperature_lags_behind_power_and_remembers_what_came_before_the_window(gpus):
    rise = 20 * (1 - 1 / math.e)  # From 40 toward 60 °C, for one time constant.
    expected = [40, 40 + rise, 40 + rise, 40 + rise / math.e]
    assert gpu.single(gpus, Window(0, 40, 4), 3)["temperature"] == pytest.approx(expected)
    assert gpu.single(gpus, Window(30, 40, 1), 3)["temperature"] == pytest.approx(expected[3:])
    mean = gpu.fleet(gpus, Window(10, 20, 1), "temperature").mean
    assert mean == pytest.approx([(3 * 40 + 60 - rise) / 4])


def test_the_fleet_has_a_row_for_each_gpu_with_its_mean_and_maximum(gpus):
    fleet = gpu.fleet(gpus, Window(0, 40, 2), "power")
    assert fleet.values.tolist() == [[50, 50], [50, 50], [50, 50], [150, 50]]
    assert (list(fleet.mean), list(fleet.max)) == ([62.5, 37.5], [150, 50])


def test_gpus_that_share_a_row_show_their_highest(gpus):
    fleet = gpu.fleet(gpus, Window(0, 40, 4), "power", rows=2)
    assert fleet.names == ["node_0 gpu0 to node_0 gpu1", "node_1 gpu0 to node_1 gpu1"]
    assert fleet.values.tolist() == [[50, 50, 50, 0], [50, 150, 50, 50]]


def test_a_site_without_gpus_has_an_empty_fleet(racks):
    assert gpu.fleet(racks, Window(0, 40, 4), "power").values.shape == (0, 4)
