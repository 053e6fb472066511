import json
from dataclasses import fields

import polars as pl
import pytest

from scheduler.model import storage
from scheduler.model.errors import InputError
from scheduler.model.site import Group, Node, Site
from scheduler.model.tariff import Rate, Tariff
from scheduler.model.workload import Tasks
from tests.analysis.handmade import CARD, Plan, job


@pytest.fixture
def result():
    site, tariff = Site((Group((Node(count=2, gpus=(CARD,)),)),)), Tariff((Rate(0, 0.25),))
    plan = Plan(site, job("größe", tasks=Tasks(gpus=1)), job("b"), tariff=tariff, options={"depth": 2})
    return (
        plan.run("größe", 0, 10, (0, 1), units=[(0, "gpu", 1, 1)]).fate("b", "rejected").down(1, 5).result()
    )


def plain(value):
    if isinstance(value, pl.DataFrame):
        return value.schema, value.rows()
    if hasattr(value, "__dataclass_fields__"):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return value


def test_a_stored_result_comes_back_the_same(result):
    assert plain(storage.load(storage.dump(result).__getitem__)) == plain(result)


def test_the_manifest_is_written_last(result):
    assert list(storage.dump(result))[-1] == "manifest.json"


def test_a_format_from_the_future_is_refused_by_its_number(result):
    files = storage.dump(result) | {"manifest.json": json.dumps({"format_version": 99}).encode()}
    with pytest.raises(InputError, match="stored in format 99"):
        storage.load(files.__getitem__)
