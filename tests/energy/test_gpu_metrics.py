import math

import numpy as np
import pytest

from scheduler.energy.gpu import Simulated
from scheduler.energy.measured import Measured
from scheduler.model.telemetry import GpuLog, Telemetry
from scheduler.model.workload import Tasks
from tests import making
from tests.analysis.handmade import CARD, Plan, job, node

EDGES = np.array([0.0, 10, 20, 30, 40])
NAN = math.nan


@pytest.fixture
def fleet():
    """GPU 3 of 4 works at half load from 10 s to 20 s, and node 0 is off from 30 s."""
    plan = Plan(node(count=2, gpus=(CARD,)), job("train", tasks=Tasks(gpus=1)), job("other", 40))
    plan.run("train", 10, 20, (4, 5), placed=[(1, 2, 0, 1)], units=[(1, "gpu", 1, 1)], gpu=0.5)
    return Simulated(plan.run("other", 0, 40, (5, 6)).down(0, 30).result())


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("allocated", [0, 100, 0, 0]),
        ("util", [0, 50, 0, 0]),
        ("memutil", [0, 25, 0, 0]),
        ("usedmem", [0, 20_000, 0, 0]),
        ("mem", [40_000] * 4),
        ("power", [50, 150, 50, 50]),
        ("ecc", [1] * 4),
        ("ecc1err", [0] * 4),
        ("ecc2err", [0] * 4),
    ],
)
def test_one_gpus_metrics_follow_its_job(fleet, metric, expected):
    assert fleet.name(3) == "node_1 gpu1"
    assert list(fleet.cells(metric, EDGES).mean[3]) == expected


def test_temperature_lags_behind_power_and_remembers_what_came_before_the_window(fleet):
    rise = 20 * (1 - 1 / math.e)  # From 40 toward 60 °C, for one time constant.
    expected = [40, 40 + rise, 40 + rise, 40 + rise / math.e]
    assert fleet.cells("temp", EDGES).highest[3] == pytest.approx(expected)
    assert fleet.cells("temp", EDGES[3:]).highest[3] == pytest.approx(expected[3:])
    mean = fleet.cells("temp", EDGES[1:3], np.zeros(4, int)).mean[0]
    assert mean == pytest.approx([(3 * 40 + 60 - rise) / 4])


def test_the_fan_follows_the_heat_and_stops_with_its_node(fleet):
    fans = fleet.cells("fan", EDGES).highest
    idle = 30 + 50 * 50 / 250
    assert fans[0] == pytest.approx([idle, idle, idle, 0])
    assert fans[3, 1] == pytest.approx(idle + 50 * 100 / 250 * (1 - 1 / math.e))


def test_gpus_that_share_a_row_give_their_mean_and_their_highest(fleet):
    cells = fleet.cells("power", EDGES, np.array([0, -1, 1, 1]))
    assert cells.highest.tolist() == [[50, 50, 50, 0], [50, 150, 50, 50]]
    assert cells.mean.tolist() == [[50, 50, 50, 0], [50, 100, 50, 50]]


def test_outside_the_run_there_are_no_values(fleet):
    assert np.isnan(fleet.cells("temp", EDGES + 200)).all()


def test_ecc_errors_add_up_at_the_stated_rate_and_follow_the_seed():
    def counts(seed):
        result = making.run([making.job(1, run=864_000)], making.hosts(25, gpus=4), ecc_rate=3, seed=seed)
        return Simulated(result).cells("ecc1err", np.linspace(0, 864_000, 11)).highest

    first = counts(1)
    assert (np.diff(first) >= 0).all()
    # 100 GPUs x 10 days x 3, within four standard deviations.
    assert first[:, -1].sum() == pytest.approx(3000, abs=4 * math.sqrt(3000))
    assert first[:, 4].sum() == pytest.approx(1500, abs=4 * math.sqrt(1500))
    assert (first == counts(1)).all()
    assert (first != counts(2)).any()


def test_a_missing_reading_and_a_silence_are_gaps_and_lower_no_mean():
    log = GpuLog((0, 10, 20, 30, 100), {"power": (100, None, 300, 200, 50)})
    fleet = Measured(Telemetry((log,)))
    expected = [100, NAN, 300, 200, *[NAN] * 6, 50]
    assert fleet.cells("power", np.arange(0.0, 111, 10)).mean[0] == pytest.approx(expected, nan_ok=True)
    assert fleet.cells("power", np.array(fleet.span)).mean.item() == (100 + 300 + 200 + 50) / 4
