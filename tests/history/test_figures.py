import numpy as np
import pytest

from scheduler.figures.catalogue import figures
from scheduler.figures.view import View
from tests.history.logs import CONF, LOG
from tests.history.test_history import of


@pytest.fixture(scope="module")
def drawn():
    result = of(jobs_txt=LOG, slurm_conf=CONF)
    return lambda name, **view: figures(result)[name](
        result, View(epoch_s=result.summary["epoch_s"], **view)
    )["data"]


def test_the_area_of_each_group_is_its_core_hours(drawn):
    traces = drawn("cores_by_group", by="account")[:-1]
    areas = {each["name"]: np.diff(each["x"]) @ each["y"][:-1] / 3600 for each in traces}
    assert areas == pytest.approx({"physics": 36, "biology": 4}, abs=1e-3)


def test_the_week_is_that_of_the_chosen_zone(drawn):
    assert drawn("by_hour", metric="jobs")[0]["z"][0][:5] == [2, 2, 1, 1, 1]
    # In New York, Monday's midnight is 19:00 on Sunday.
    assert drawn("by_hour", zone="America/New_York")[0]["z"][6][19] == 2 * 3600


def test_figures_follow_the_filter(drawn):
    assert drawn("limit_used")[0]["y"] == [0, 1, 0, 0, 0, 1, 0, 0, 0, 0]
    assert drawn("limit_used", only=(("user", "climate"),))[0]["y"] == [0, 0, 0, 0, 0, 1, 0, 0, 0, 0]
    assert np.nansum(drawn("by_arrival", metric="jobs", only=(("user", "genomics"),))[0]["y"]) == 3


@pytest.mark.parametrize("name", ["cores_by_group", "by_arrival", "by_hour", "limit_used", "cpu_efficiency"])
def test_a_filter_that_keeps_nothing_draws_nothing(drawn, name):
    traces = drawn(name, only=(("user", "nobody"),))
    assert not any(np.nansum(each.get("z", each["y"])) for each in traces)
