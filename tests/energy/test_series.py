import numpy as np
import pytest

from scheduler.energy.power import stacked
from scheduler.energy.thermal import outlet
from scheduler.energy.window import Window, peaks
from scheduler.model.site import Cooling, Fans, Group, Site
from tests.analysis.handmade import Plan, job, node


@pytest.fixture
def racks():
    """Two racks of two nodes. A one-second job fills node 3 while a long one keeps a core of node 0."""
    site = Site((Group((node(count=2, fans=Fans(0.01, 0.02)),), count=2, watts=30),), cooling=Cooling(18, 5))
    plan = Plan(site, job("long", 100), job("spike", 1, tasks=4)).run("long", 0, 100, (0, 1))
    return plan.run("spike", 60, 61, (12, 16)).down(1, 20, 70).result()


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


def test_a_window_outside_the_run_is_empty(racks):
    assert stacked(racks, Window(200, 300, 5), "rack").names == []
    assert np.isnan(outlet(racks, Window(200, 300, 5)).values).all()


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
