"""What a job keeps of its request and its hold, for the policy slurm."""

from tests.formats.clusters import record
from tests.formats.samples import jobs

LOG = """\
JobID|Partition|Submit|Eligible|Start|Elapsed|State|ReqTRES|AllocTRES|Constraints|Reservation|SubmitLine
1|day|@0:00|@0:01|@1:00|00:01:00|COMPLETED|cpu=1,node=1|cpu=1,node=1|||sbatch a.sh
2|day|@0:00|@2:00|@3:00|00:01:00|COMPLETED|cpu=2|cpu=2|ib&old|class|sbatch -n 2 -C ib -d afterok:1 a.sh
3|day|@0:00|@0:00|@1:00|00:01:00|PREEMPTED|cpu=3,node=1|cpu=4,node=2|||sbatch a.sh
4+0|day|@0:00|@0:00|@1:00|00:01:00|COMPLETED|cpu=1,node=1|cpu=1,node=1|||
4+1|night|@0:00|@0:00|@1:00|00:01:00|COMPLETED|cpu=2,node=1|cpu=2,node=1|||
""".replace("@", "2025-04-01T08:0")


def test_a_job_of_slurms_has_its_options_and_its_hold():
    assert {name: (job.held_s, job.options) for name, job in jobs(LOG).items()} == {
        "1": (0, ""),
        "2": (120, "ntasks=2 dependency=afterok:1 constraint=ib&old reservation=class"),
        "3": (0, "cpus=3 any-nodes preempted"),
        "4": (0, "partitions=day,night"),
    }


def test_a_job_of_another_system_has_no_options():
    assert [job.options for job in jobs(record(1, "nodes=2:ppn=2 walltime=1:00:00")).values()] == [""]
