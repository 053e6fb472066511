import polars as pl
import pytest

from scheduler import Job, Tasks
from scheduler.analysis import gpu_idle, gpu_table
from scheduler.energy.gpu import Simulated
from scheduler.energy.measured import Measured
from scheduler.model.errors import InputError
from scheduler.model.telemetry import GpuLog, Telemetry
from scheduler.model.workload import Phase
from tests.making import hosts, job, run


@pytest.fixture(scope="module")
def result():
    phases = (Phase(3600, gpu=0), Phase(3600, gpu=100))
    jobs = [
        Job("train", 0, (Tasks(gpus=2),), phases=phases, user="vision"),
        job("notebook", run=7200, gpus=0.5, user="students"),
        job("again", run=3600, gpus=1, user="vision"),
        job("cpu", user="genomics"),
    ]
    return run(jobs, hosts(2, cores=4, gpus=2), gpu_load=25)


def test_idle_hours_are_those_held_less_those_used(result):
    jobs = gpu_idle.by_job(result)
    assert jobs.drop("name", "user").rows() == [
        ("train", 4, 2, 2),
        ("notebook", 1, 0.25, 0.75),
        ("again", 1, 0.25, 0.75),
    ]
    assert gpu_idle.by_user(jobs).rows() == [("vision", 2, 5, 2.25, 2.75), ("students", 1, 1, 0.25, 0.75)]


def test_the_table_has_moabs_names_and_each_intervals_mean(result):
    table = pl.concat(gpu_table.batches(Simulated(result), (0, 7200), 4800))
    names = [
        "fan",
        "mem",
        "usedmem",
        "util",
        "memutil",
        "ecc",
        "ecc1err",
        "ecc2err",
        "temp",
        "power",
        "allocated",
    ]
    assert table.columns == ["node", "gpu_timestamp", *(f"gpu{x}_{name}" for x in (0, 1) for name in names)]
    first = table.filter(node="node_0").select("gpu_timestamp", "gpu1_util", "gpu1_power")
    assert first.rows() == [(0, 25, 100), (4800, 100, 250)]


def test_batches_join_up_and_hold_the_runs_gpu_energy(result):
    batches = list(gpu_table.batches(Simulated(result), (0, 7200), 0.25))
    table = pl.concat(batches)
    assert (len(batches), len(table)) == (3, 2 * 4 * 7200)
    assert (table["gpu0_power"] + table["gpu1_power"]).sum() / 4 == result.summary["gpu_energy_j"]


def test_too_many_samples_are_refused_before_any_is_made(result):
    with pytest.raises(InputError, match=r"28,800,000 samples.*choose 30 s or more"):
        gpu_table.batches(Simulated(result), (0, 7.2e6 * 2), 2)


def test_a_gpu_that_a_node_lacks_and_a_missing_reading_are_empty():
    logs = (GpuLog((0, 1), {"temp": (40, None)}, "a", 0), GpuLog((0, 1), {"temp": (50, 51)}, "b", 1))
    [table] = gpu_table.batches(Measured(Telemetry(logs)), (0, 2), 1, epoch_s=1000)
    assert table.rows() == [
        ("a", 1000, 40, None),
        ("b", 1000, None, 50),
        ("a", 1001, None, None),
        ("b", 1001, None, 51),
    ]


def test_a_snapshot_is_one_row_for_each_node_at_the_time_of_its_report():
    logs = (GpuLog((0,), {"temp": (40,)}, "a"), GpuLog((900,), {"temp": (50,)}, "b"))
    [table] = gpu_table.batches(Measured(Telemetry(logs)), (0, 900), 1, epoch_s=1000)
    assert table.rows() == [("a", 1000, 40), ("b", 1900, 50)]
