import pytest

from scheduler import InputError
from scheduler.model import rules
from scheduler.model.settings import Settings
from scheduler.model.typed import validated


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("load", " 1,5 ", 1.5),
        ("power_cap", "20 kW", 20_000),
        ("power_cap", "1,2MW", 1_200_000),
        ("power_cap", "12\xa0500", 12_500),
        ("power_cap", "None", None),
        ("gpu_load", "80 %", 80),
        ("task_memory", "2 GB", 2048),
        ("bandwidth", "10 Gbit/s", 10_000),
        ("power_down_after", "1,5 h", 5400),
        ("resize_nodes", "1,024", 1024),
        ("fans", "No", False),
        ("backfill_order", "Shortest_First", "shortest-first"),
        ("suspension", "NONE", "none"),
        ("sleep_state", " s3", "S3"),
        ("gpu_memory_load", " ", 50),
    ],
)
def test_a_setting_is_read_as_people_type_it(name, typed, meant):
    assert getattr(validated(Settings, {name: typed}), name) == meant


@pytest.mark.parametrize(
    ("name", "typed", "cause"),
    [
        ("power_cap", "1,500", "decimals or thousands"),
        ("power_cap", "20 kWh", "a number, in W"),
        ("power_cap", "-5", "greater than 0"),
        ("load", "nan", "must be a number"),
        ("resize_nodes", "2,5", "whole number"),
        ("fans", "maybe", "yes or no"),
        ("backfill", "eazy", "'eazy' should be 'off'"),
        ("priorities", "qos:high=1,000", "decimals or thousands"),
        ("priorities", "qos:high=1, QOS:high=2", "qos:high is given twice"),
    ],
)
def test_a_doubtful_setting_is_refused_by_name(name, typed, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        validated(Settings, {name: typed})
    assert refusal.value.field == name


def test_lists_take_decimal_commas_and_typographic_dashes():
    assert rules.node_weights("speed=1,5,cores=.5; gpus = -2") == {"speed": 1.5, "cores": 0.5, "gpus": -2}
    assert rules.standing("all 08:00–18:00 Mon–Wed") == [("all", 28_800, 36_000, {0, 1, 2}, set())]
