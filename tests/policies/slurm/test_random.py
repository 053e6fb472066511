"""Seeded clusters with everything on. The audit checks each schedule, its limits and its reservations."""

from random import Random

import pytest

from scheduler import simulate
from scheduler.analysis import waiting
from scheduler.analysis.evaluate import evaluate
from scheduler.model.errors import AuditError
from scheduler.simulation import prepare
from tests.formats.clusters import at, sacct
from tests.policies.randomly import accepted
from tests.policies.slurm.twin import conf, logged, read

SITE = conf(
    4,
    "NodeName=g[1-2] CPUs=8 RealMemory=16000 Gres=gpu:a100:2 Features=ib Weight=5",
    "PartitionName=gpu Nodes=g[1-2] TRESBillingWeights=CPU=1,GRES/gpu=4",
    "PartitionName=top Nodes=n[3-4],g1 PriorityTier=2",
    "DefMemPerCPU=500",
    "PriorityCalcPeriod=1",
)
QOS = "Name|Priority|Preempt\nnormal|1|\nhigh|5|normal\n"
CLOSED = (
    f"ReservationName=r StartTime={at(400)} EndTime={at(700)} Duration=1\n Nodes=n[1-2] Users=u0\n",
    f"NodeName|TimeStart|TimeEnd|State\nn3|{at(200)}|{at(350)}|DOWN\n",
)
CHOICES = {
    "PriorityWeightAge": [1000],
    "PriorityWeightFairshare": [1000],
    "PriorityWeightJobSize": [1000],
    "PriorityFlags": ["NO_FAIR_TREE", "DEPTH_OBLIVIOUS", "ACCRUE_ALWAYS,INCR_ONLY"],
    "PreemptType": ["preempt/qos", "preempt/partition_prio"],
    "PreemptMode": ["REQUEUE", "CANCEL", "SUSPEND,GANG"],
    "SchedulerType": ["builtin"],
    "bf_max_job_user": [2],
    "bf_window": [3],
    "bf_window_linear": [20],
    "bf_one_resv_per_job": ["yes"],
    "default_queue_depth": [3],
    "sched_max_job_start": [1],
    "assoc_limit_stop": ["yes"],
    "completing_time": [0, 20],
    "OverTimeLimit": [5],
    "qos:normal.MaxTRESPerUser": ["cpu=8", "node=2", "gres/gpu=1"],
    "qos:normal.GrpTRESRunMins": ["cpu=200"],
    "qos:high.GrpJobs": [2],
    "qos:high.MaxJobsAccruePerUser": [1],
    "account:a0.GrpTRES": ["cpu=12,mem=9000"],
    "partition:gpu.OverSubscribe": ["EXCLUSIVE"],
    "user_max_jobs": [3],
    "outages": ["n1 at 300 for 100"],
    "power_cap": [1000],
}


def scenario(seed):
    dice, rows = Random(seed), []
    for number in range(1, 50):
        queue = dice.choice(["batch", "batch", "gpu", "top", "gpu,top"])
        nodes, each = dice.choice([1, 1, 1, 2]), dice.randint(1, 4)
        words = [
            f"-n {nodes * each}",
            f"-N {nodes} -n {nodes * each}",
            "--exclusive",
            "-C ib",
            "--nice=50",
            "",
            "",
        ]
        words += [f"-d afterok:{dice.randint(1, number)}", "--reservation=r", "--no-requeue"]
        cells = {
            "User": f"u{number % 3}",
            "Account": f"a{number % 2}",
            "QOS": dice.choice(["normal", "high"]),
        }
        cells |= {"Partition": queue, "Timelimit": f"00:{dice.choice([2, 5, 20]):02}:00"}
        line, run, submit = dice.choice(words), dice.randint(1, 150), number * 12 + dice.randint(0, 9)
        for task in [f"_{n}" for n in range(4)] if dice.random() < 0.1 else [""]:
            array = " --array=0-3%2" * bool(task)
            rows.append(logged(f"{number}{task}", submit, run, line + array, nodes * each, nodes, **cells))
            rows[-1]["AllocTRES"] += f",gres/gpu={nodes}" * (queue == "gpu")
    given = read(sacct(*rows), SITE, QOS, *CLOSED[: dice.randint(0, 2)])
    settings = {
        name: dice.choice(values)
        for name, values in CHOICES.items()
        if dice.random() < (0.7 if "Preempt" in name else 0.25)
    }
    return {"workload": given.workload, "site": given.site, "settings": settings}


@pytest.mark.parametrize("seed", [*range(40), 373])  # The last suspends a job of two partitions.
def test_every_job_ends_and_its_wait_has_causes(seed):
    result = simulate(**scenario(seed))
    causes = waiting.totals(result)
    assert causes["seconds"].sum() == pytest.approx(result.jobs["wait_s"].sum())
    assert "policy" not in causes["cause"].to_list()


@pytest.mark.parametrize("seed", range(40))
def test_slurm_meets_every_other_feature(seed):
    result = simulate(**accepted(f"slurm{seed}", policy="slurm"))
    assert result.jobs["state"].null_count() == 0
    assert len(result.audit) >= 16


@pytest.mark.parametrize(
    ("change", "rule"),
    [({"qos:normal.MaxJobsPerUser": 1}, "Slurm's limits"), ({}, "reserved or down")],
)
def test_the_audit_finds_a_schedule_that_ignores_the_configuration(change, rule):
    log = sacct(*(logged(n, 0, 600, QOS="normal") for n in (1, 2)))
    loose, strict = read(log, conf(2), QOS), read(log, conf(2), QOS, *CLOSED[: not change])
    schedule = simulate(loose.workload, loose.site).schedule
    with pytest.raises(AuditError, match=rule):
        evaluate(prepare(strict.workload, strict.site, settings=change), schedule)
