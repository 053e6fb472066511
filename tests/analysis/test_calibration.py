import pytest
from msgspec.structs import replace

from scheduler.analysis.calibration import calibrate
from scheduler.model.errors import InputError
from tests.telemetry.logs import read, synthetic


def fit(text):
    return calibrate(read(text).model, 0)


@pytest.mark.parametrize(
    ("idle", "peak", "base", "slope", "lag"), [(60, 320, 28, 0.15, 40), (25, 700, 35, 0.06, 8)]
)
def test_known_parameters_are_recovered(idle, peak, base, slope, lag):
    found = fit(synthetic(1200, idle, peak, base, slope, lag))
    gpu = found.gpu
    assert (gpu.idle_w, gpu.peak_w, gpu.base_c) == pytest.approx((idle, peak, base), abs=0.7)
    assert (gpu.c_per_w, gpu.lag_s) == pytest.approx((slope, lag), rel=0.03)
    assert (gpu.model, gpu.memory_mb, found.notes) == ("Trial X1", 24_576, [])
    # What remains is the log's own noise: 4 W, and rounding to whole degrees.
    assert found.power.held_out_error == pytest.approx(4, rel=0.15)
    assert found.temperature.held_out_error == pytest.approx(12**-0.5, abs=0.1)


def test_a_part_is_predicted_by_a_fit_that_did_not_see_it():
    rows = synthetic().splitlines(keepends=True)
    hungrier = synthetic(idle=110, peak=370).splitlines(keepends=True)
    power = fit("".join(rows[:961] + hungrier[961:])).power
    assert (power.measured - power.held_out)[960:].mean() == pytest.approx(50, abs=1)
    assert power.held_out_error > power.fitted_error


def test_a_line_that_misses_the_draw_at_rest_is_pointed_out():
    log = read(synthetic()).model
    [gpu] = log.gpus
    watts = tuple(270 + util / 4 if util else 30 for util in gpu.readings["util"])
    bent = replace(gpu, readings={"util": gpu.readings["util"], "power": watts})
    assert "mostly drew 30 W" in calibrate(replace(log, gpus=(bent,)), 0).notes[0]


def test_a_gap_in_the_log_does_not_bend_the_thermal_fit():
    rows = synthetic().splitlines(keepends=True)
    assert fit("".join(rows[:120] + rows[290:])).gpu.lag_s == pytest.approx(40, rel=0.03)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (synthetic().replace("power.draw", "power.limit"), "no power readings"),
        (synthetic().replace("utilization.gpu", "utilization.jpeg"), "no utilisation readings"),
        (synthetic(20), "needs 30 samples"),
        (synthetic(loads=(100, 95)), "within about 95% to 100%"),
        (synthetic(idle=200, peak=100), "does not rise in line"),
        (synthetic(idle=200, peak=201), "does not rise in line"),
    ],
    ids=range(6),
)
def test_a_log_that_cannot_support_a_fit_is_refused_with_the_reason(text, reason):
    with pytest.raises(InputError, match=reason):
        fit(text)


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        (read(synthetic().replace("temperature.gpu", "temperature.memory")).model, "too few temperature"),
        (read(synthetic(slope=0.001)).model, "moves by less than 3"),
        (read(synthetic(lag=0.01)).model, "too far apart"),
        (replace(read(synthetic()).model, timed=False), "no times"),
    ],
)
def test_power_is_fitted_even_where_heat_cannot_be(log, reason):
    found = calibrate(log, 0)
    assert (round(found.gpu.peak_w, -1), found.gpu.lag_s, found.temperature) == (320, None, None)
    assert reason in found.notes[0]
