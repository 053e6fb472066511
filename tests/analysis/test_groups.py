import polars as pl
import pytest

from scheduler import Gpu, Job, Node, Processor, Site, Tasks, Workload
from scheduler.analysis import groups, partitions
from scheduler.analysis.metrics import percentile
from scheduler.simulation import simulate

FOUR = (Processor(cores=4),)
SITE = Site(
    (
        Node("c", 2, FOUR, partitions=("cpu", "all")),
        Node("g", 1, FOUR, gpus=(Gpu(1, "T4"), Gpu(1, "A100")), partitions=("gpu", "all")),
    )
)


@pytest.fixture(scope="module")
def result():
    """`wide` fills cpu for an hour, and `next` then takes three cores for another."""
    jobs = (
        Job("wide", 0, (Tasks(8),), 3600, queue="cpu", account="a", recorded_state="failed"),
        Job("next", 0, (Tasks(3),), 3600, queue="cpu", account="b"),
        Job("card", 0, (Tasks(1, 1, gpus=1, gpu_models=("a100",)),), 7200, queue="gpu", account="b"),
        Job("never", 0, (Tasks(1, 1, gpus=1, gpu_models=("h100",)),), 60, queue="gpu"),
    )
    return simulate(Workload(jobs), SITE)


def test_each_job_has_its_groups(result):
    assert result.jobs.select("partition", "size", "gpu_model").rows() == [
        ("cpu", 8, ""),
        ("cpu", 4, ""),
        ("gpu", 1, "A100"),
        ("gpu", 1, "h100"),
    ]
    assert list(groups.offered(result)) == ["partition", "account", "size", "gpu_model"]


def test_groups_are_totalled_and_come_by_use(result):
    columns = ("group", "jobs", "failed", "core_hours", "gpu_hours", "mean_wait_s", "p95_wait_s")
    assert groups.by_group(result, "account").select(columns).rows() == [
        ("a", 1, 1, 8, 0, 0, 0),
        ("b", 2, 0, 5, 2, 1800, 3600),
        ("", 1, 0, 0, 0, None, None),
    ]


def test_a_filter_takes_any_value_of_a_key_and_all_keys(result):
    only = groups.parse(["size:4", "size:1", "account:b", "colour:red", "account"])
    assert result.jobs.filter(groups.matching(only))["job_id"].to_list() == ["next", "card"]
    assert groups.by_group(result, "size", only)["group"].to_list() == ["1", "4"]
    assert [groups.label("size", size) for size in ("1", "2", "8")] == ["1 core", "2 cores", "5–8 cores"]


def test_a_partition_is_as_full_as_its_nodes(result):
    rows = partitions.utilization(result).select("partition", "utilization", "gpu_utilization").rows()
    assert rows == [("cpu", 11 / 16, None), ("all", pytest.approx(13 / 24), 0.5), ("gpu", 2 / 8, 0.5)]


@pytest.mark.parametrize(
    ("values", "expected"), [([0, 0, 0, 3000], 3000), (range(1, 21), 19), (range(1, 102), 96), ([None], None)]
)
def test_a_percentile_is_a_value_that_was_observed(values, expected):
    table = pl.DataFrame({"wait": list(values)}, {"wait": pl.Float64})
    assert table.select(percentile(pl.col("wait"), 95)).item() == expected
