import pytest

from scheduler import InputError, Site, Workload, load, simulate
from scheduler.inputs import bundled
from scheduler.model.slurm import changes
from tests.making import starts
from tests.policies.slurm.twin import conf, read, run, task

SITE = conf(2, "SchedulerParameters=bf_continue,bf_window=60,max_rpc_cnt=9", "PartitionName=gpu Nodes=n2")
QOS = "Name|MaxTRESPU|MaxJobsPU\nnormal|cpu=8,mem=4G|3\n"
JOBS = [task(id, user="ann", account="bio", queue="gpu") for id in "ab"]


def test_slurm_is_the_default_only_with_its_files():
    assert run(JOBS, SITE).settings.policy == "slurm"
    assert simulate(Workload(tuple(JOBS)), Site.of_nodes(1)).settings.policy == "easy"
    assert starts(simulate(Workload(tuple(JOBS)), read(SITE).site, policy="easy")) == [0, 100]


@pytest.mark.parametrize(
    ("settings", "conf_lines", "commands"),
    [
        (
            {"priorityweightage": "1,000", "PriorityMaxAge": "2d"},
            ["PriorityWeightAge=1000", "PriorityMaxAge=2-00:00:00"],
            [],
        ),
        (
            {"bf_window": "", "bf_max_job_user": 5},
            ["SchedulerParameters=bf_continue,max_rpc_cnt=9,bf_max_job_user=5"],
            [],
        ),
        ({"JobRequeue": False, "timer_offset": 3, "bf_window": 60}, ["JobRequeue=0"], []),
        (
            {"Partition:gpu.maxtime": "90m", "partition:gpu.LLN": "on"},
            ["# On the line of PartitionName=gpu:", "MaxTime=01:30:00 LLN=YES"],
            [],
        ),
        (
            {"qos:normal.MaxTRESPU": "gpu=4, cpu=16"},
            [],
            ["modify qos where name=normal set MaxTRESPerUser=gres/gpu=4,cpu=16,mem=-1"],
        ),
        ({"qos:normal.MaxJobsPU": ""}, [], ["modify qos where name=normal set MaxJobsPerUser=-1"]),
        (
            {"account:it's.Fairshare": "parent"},
            [],
            ["modify account where name='it'\"'\"'s' set Fairshare=parent"],
        ),
    ],
)
def test_a_change_is_shown_as_lines_for_slurm(settings, conf_lines, commands):
    found = changes.lines(read(SITE, QOS).site.slurm, changes.checked(settings))
    assert found == (conf_lines, [f"sacctmgr {command}" for command in commands])


def test_a_changed_limit_turns_enforcement_on():
    site, settings = (
        SITE.replace("=limits", "=qos").replace("Nodes=n2", "Nodes=ALL"),
        {"user:ann.MaxJobs": "1"},
    )
    assert starts(run(JOBS, site, settings=settings)) == [0, 100]
    assert changes.lines(read(site).site.slurm, settings).conf == ["AccountingStorageEnforce=qos,limits"]


def test_a_partition_can_be_given_other_nodes():
    assert starts(run(JOBS, SITE, settings={"partition:gpu.Nodes": "n[1-2]"})) == [0, 0]


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("PriorityWeightAg", 1, "did you mean PriorityWeightAge"),
        ("PriorityWeightAge", "much", "not a number"),
        ("bf_resolution", 0, "bf_resolution"),
        ("SchedulerType", "fifo", "choose from sched/backfill"),
        ("qos:normal.MaxJobsPerUsr", 1, "did you mean MaxJobsPerUser"),
        ("qos:long.Priority", 1, "there is no qos long; there are normal"),
        ("user:zed.MaxJobs", 1, "there is no user zed"),
        ("qos:normal.GrpTRES", "64", "write it like cpu=64"),
        ("qos:normal.GrpTRES", "cpus=64", "names cpus; use cpu"),
        ("partition:gpu.Nodes", "n[2-3]", "no node n3"),
        ("PriorityFlags", "a\nb", "one line"),
    ],
)
def test_a_wrong_change_is_refused_at_its_field(name, value, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        run(JOBS, SITE, QOS, settings={name: value})
    assert refusal.value.field == name


def test_slurms_parameters_need_its_policy():
    with pytest.raises(InputError, match="needs the policy slurm"):
        simulate(Workload(tuple(JOBS)), read(SITE).site, policy="easy", settings={"bf_window": 5})


def test_a_bundle_repeats_a_what_if(tmp_path):
    result = run(JOBS, SITE, QOS, settings={"partition:gpu.Nodes": "ALL", "qos:normal.MaxJobsPU": 1})
    (path := tmp_path / "bundle.zip").write_bytes(
        bundled(Workload(tuple(JOBS)), read(SITE, QOS).site, result)
    )
    given = load(path)
    assert starts(simulate(given.workload, given.site)) == starts(result) == [0, 100]
