from unittest.mock import Mock

import numpy as np
import pytest

from scheduler.energy.window import Window
from scheduler.figures import power, series, shares, usage
from scheduler.figures.view import View


def steps(figure, name):
    trace = next(trace for trace in figure["data"] if trace.get("name") == name)
    return list(zip(trace["x"], trace["y"], strict=True))


def test_a_brief_peak_survives_beside_the_mean():
    times, values = np.arange(1001.0), np.zeros(1001)
    values[512] = 300
    edges, mean, peak = series.reduced(times, values, Window(0, 1000, 10))
    assert len(edges) == 11
    assert peak.tolist() == [0] * 5 + [300] + [0] * 4
    assert mean == pytest.approx([0] * 5 + [3] + [0] * 4)


def test_utilisation_keeps_the_exact_steps_of_a_zoomed_window(small):
    drawn = steps(usage.utilisation(small, View(start=30, end=150)), "Cores held")
    assert drawn == [(30, 50), (50, 12.5), (100, 100), (150, 100)]


def test_the_queue_counts_the_job_that_waits(small):
    assert steps(usage.queue(small, View(start=25, end=45)), "Jobs waiting") == [(25, 1), (45, 1)]


@pytest.mark.parametrize("stack", ["component", "rack", "node"])
def test_every_stack_adds_up_to_the_sites_draw(small, stack):
    figure = power.power(small, View(stack=stack, start=10, end=40))
    assert sum(trace["y"][0] for trace in figure["data"] if "stackgroup" in trace) == 300 + 100


def test_energy_is_split_into_jobs_and_idle(small):
    figure = shares.energy_by_use(small, View())
    jobs = 300 * 50 + 150 * 50 + 600 * 100
    assert figure["layout"]["yaxis"]["ticktext"] == ["Jobs", "Idle"]
    assert figure["data"][0]["x"] == pytest.approx([jobs, 100 * 100])


def test_nothing_is_held_before_a_series_begins_or_after_it_ends():
    times, values = np.arange(10.0, 21), np.arange(1, 12)
    _, mean, peak = series.reduced(times, values, Window(0, 30, 6))
    assert (mean.tolist(), peak.tolist()) == ([0, 0, 3, 8, 0, 0], [0, 0, 5, 10, 0, 0])
    edges, held, _ = series.reduced(times, values, Window(18.5, 30, 6))
    assert (edges.tolist(), held.tolist()) == ([18.5, 19, 20, 30], [9, 10, 0])


def test_a_long_runs_outlet_map_is_the_same_from_its_fine_columns(small, monkeypatch):
    view = View(start=25, end=125, width=86 + 4 * 64)
    direct = power.outlet_temperature(small, view)["data"][0]["z"]
    monkeypatch.setattr(power, "MOST_STEPS", 0)
    monkeypatch.setattr(power.thermal, "outlet", Mock(wraps=power.thermal.outlet))
    assert power.outlet_temperature(small, view)["data"][0]["z"] == direct
    assert power.thermal.outlet.call_args.args[1].pixels == power.FINE_COLUMNS
