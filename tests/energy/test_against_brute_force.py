"""Random scenarios, through the real engine, against a computation node by node and moment by moment."""

import math
import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from scheduler.energy.gpu import Simulated
from scheduler.energy.power import stacked
from scheduler.energy.thermal import outlet
from scheduler.energy.window import Window
from scheduler.model.errors import InputError, PlanError
from scheduler.simulation import simulate
from tests.energy.slowly import Slowly
from tests.policies.randomly import a_scenario


def a_result(dice):
    while True:
        try:
            result = simulate(**a_scenario(dice))
        except PlanError:
            raise
        except InputError:  # Settings that do not go together.
            continue
        if result.summary["makespan_s"]:
            return result


@pytest.fixture(scope="module", params=range(30))
def case(request):
    result = a_result(random.Random(request.param))
    slowly = Slowly(result)
    return result, [(start, end, slowly.at(start)) for start, end in slowly.steps]


def test_power_and_energy_by_job_and_node(case):
    result, steps = case
    enclosures = sum(each.group.watts for each in result.inventory.enclosures)
    watts = np.array([[node.watts for node in nodes] for _, _, nodes in steps])
    totals, seconds = watts.sum(axis=1) + enclosures, np.array([end - start for start, end, _ in steps])
    jobs = Counter()
    for start, end, nodes in steps:
        for node in nodes:
            jobs.update({job: each * (end - start) for job, each in node.jobs_w.items()})
    assert result.power["total_w"].to_numpy()[:-1] == pytest.approx(totals, rel=1e-11)
    assert result.summary["energy_j"] == pytest.approx(totals @ seconds, rel=1e-11)
    assert result.nodes["energy_j"].to_numpy() == pytest.approx(seconds @ watts, rel=1e-9)
    expected = [jobs[row] for row in range(result.jobs.height)]
    assert result.jobs["energy_j"].fill_null(0).to_list() == pytest.approx(expected, rel=1e-9, abs=1e-9)
    assert totals.max() <= (result.settings.power_cap or math.inf) + 1e-9


def test_every_pixel_keeps_its_peaks(case):
    result, steps = case
    first, last = steps[0][0], steps[-1][1]
    window = Window(first + (last - first) / 7, last, 9)
    pixels = [[step for step in steps if step[0] < b and step[1] > a] for a, b in pairwise(window.edges)]
    watts = [np.array([[node.watts for node in nodes] for _, _, nodes in pixel]) for pixel in pixels]
    enclosures = sum(each.group.watts for each in result.inventory.enclosures)
    for by in ("component", "rack", "node"):
        peak = stacked(result, window, by, most=2).watts.sum(axis=0).max()
        assert peak == pytest.approx(max(each.sum(axis=1).max() for each in watts) + enclosures)

    heat = outlet(result, window).values
    for number in range(result.inventory.nodes):
        if fans := result.inventory.span_of(number).node.fans:
            moments = [[nodes[number] for _, _, nodes in pixel] for pixel in pixels]
            flow = fans.idle_m3_s, fans.peak_m3_s
            rises = [max(m.watts / 1206 / np.interp(m.load, (0, 1), flow) for m in each) for each in moments]
            assert heat[number] - 20 == pytest.approx(rises)

    cards = [
        card
        for span in result.inventory.spans
        for _ in range(span.node.count)
        for card in span.node.gpus
        for _ in range(card.count)
    ]
    if cards:
        base, slope, lag, idle = np.array([(c.base_c, c.c_per_w, c.lag_s, c.idle_w) for c in cards]).T
        now, hottest, hungriest = base + slope * idle, np.zeros((len(cards), 9)), np.zeros((len(cards), 9))
        for start, end, nodes in steps:
            draw = np.array([each for node in nodes for each in node.gpus_w])
            target = base + slope * draw
            for pixel, (a, b) in enumerate(pairwise(window.edges)):
                if start < b and end > a:
                    ends = [
                        target + (now - target) * np.exp((start - t) / lag)
                        for t in (max(a, start), min(b, end))
                    ]
                    hottest[:, pixel] = np.max([hottest[:, pixel], *ends], axis=0)
                    hungriest[:, pixel] = np.maximum(hungriest[:, pixel], draw)
            now = target + (now - target) * np.exp((start - end) / lag)
        assert Simulated(result).cells("power", window.edges).highest == pytest.approx(hungriest)
        assert Simulated(result).cells("temp", window.edges).highest == pytest.approx(hottest)
