import polars as pl

from scheduler.analysis import export
from tests.making import hosts, job, run


def test_resources_are_cores_and_each_fate_has_batsims_name():
    jobs = [job("a", width=3), job("b", 10, run=50, width=2, limit=20), job("c", width=9)]
    table = pl.read_csv(export.whole(run(jobs, hosts(2, cores=2)), "batsim_jobs.csv"))
    columns = ["job_id", "allocated_resources", "waiting_time", "execution_time", "success", "final_state"]
    assert table.select(columns).rows() == [
        ("a", "0-2", 0, 100, 1, "COMPLETED_SUCCESSFULLY"),
        ("b", "0-1", 90, 20, 0, "COMPLETED_WALLTIME_REACHED"),
        ("c", None, None, None, 0, "REJECTED"),
    ]
