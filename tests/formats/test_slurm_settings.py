"""The settings of scheduling, from slurm.conf and from scontrol."""

import pytest

from scheduler.model.slurm.parameters import PARAMETERS
from scheduler.model.slurm.unsimulated import unsimulated
from tests.formats import slurm_files as f
from tests.formats.samples import noted, one


def config(lines):
    return one(f.NODES + lines + "\n").model.slurm


def meaning(site):
    slurm = site.slurm
    return (
        site.children,
        {each.name: slurm.get(each.name) for each in PARAMETERS["cluster"]},
        {
            (name, each.name): slurm.of_partition(name, each.name)
            for name in slurm.partitions
            for each in PARAMETERS["partition"]
        },
        sorted(unsimulated(slurm)),
    )


def test_slurm_conf_gives_settings_and_partitions():
    site = one(f.CONF).model
    _, settings, partitions, left_out = meaning(site)
    assert (site.children[0].features, site.children[0].weight) == (("ib", "old"), 5)
    assert (settings["bf_window"], settings["PriorityMaxAge"]) == (600, 2 * 86_400)
    assert settings["PriorityWeightTRES"] == {"cpu": 10, "gres/gpu": 40}
    assert (partitions["day", "MaxTime"], partitions["night", "MaxTime"]) == (5400, None)
    assert partitions["day", "PriorityTier"] == partitions["day", "PriorityJobFactor"] == 3
    assert partitions["day", "TRESBillingWeights"] == {"cpu": 1, "mem": 0.5 / 1024}
    assert left_out == ["DefMemPerGPU (partition:day)", "Epilog", "defer"]


SHOWN = {"config": f.SHOWN_CONFIG, "nodes": f.SHOWN_NODES, "partitions": f.SHOWN_PARTITIONS}


@pytest.mark.parametrize(
    "files",
    [
        SHOWN,
        {"all": f.SHOWN_NODES + f.SHOWN_PARTITIONS + f.SHOWN_CONFIG},
        {"indented": "".join(f"    {line}\n" for line in "".join(reversed(SHOWN.values())).splitlines())},
        SHOWN | {"config": f.SHOWN_CONFIG.split("\n", 1)[1].replace("[0]", "")},
        SHOWN | {"nodes": f.SHOWN_NODES.replace("CPUAlloc=", "CPUAlloc = ")},
        SHOWN | {"partitions": f.SHOWN_PARTITIONS.replace("\n   ", " ")},
    ],
    ids=["three files", "one file", "pasted", "no first line", "spaces", "-o"],
)
def test_scontrol_says_the_same_as_slurm_conf(files):
    assert meaning(one(files).model) == meaning(one(f.CONF).model)


def test_the_version_is_kept_and_a_mere_list_of_nodes_has_no_configuration():
    assert one(SHOWN).model.slurm.version == "24.11.3"
    assert one(f.SHOWN_NODES).model.slurm is None


@pytest.mark.parametrize(
    ("lines", "name", "expected"),
    [
        ("SchedulerParameters = bf_window=9", "bf_window", 9),
        ("SchedulerParameters=defer,\\\n   bf_window=9", "bf_window", 9),
        ("SchedulerParameters=bf_window=9\nSchedulerParameters=defer", "bf_window", 1440),
        ("PriorityWeightTRES = CPU=2", "PriorityWeightTRES", {"cpu": 2}),
        ("priorityweightage=2K", "PriorityWeightAge", 2048),
        ("PriorityFavorSmall=UP", "PriorityFavorSmall", True),
        ("DefMemPerCPU=5\nDefMemPerNode=0", "DefMemPerCPU", 5),
        ("OverTimeLimit=UNLIMITED", "OverTimeLimit", None),
    ],
)
def test_other_spellings_of_a_setting(lines, name, expected):
    assert config(lines).get(name) == expected


@pytest.mark.parametrize(
    ("default", "own", "expected"),
    [
        ("Shared=EXCLUSIVE", "OverSubscribe=NO", {}),
        ("DefMemPerCPU=5", "DefMemPerNode=9", {"DefMemPerNode": "9"}),
        ("PriorityTier=5", "Priority=1", {}),
        ("State=DOWN MaxNodes=1", "State=UP", {"MaxNodes": "1"}),
    ],
)
def test_a_partitions_own_value_replaces_the_default_under_any_name(default, own, expected):
    assert config(f"PartitionName=DEFAULT {default}\nPartitionName=p Nodes=w1 {own}").partitions == {
        "p": expected
    }


def test_the_last_default_partition_counts():
    found = config("PartitionName=p Nodes=w1 Default=YES\nPartitionName=q Nodes=w1 Default=YES")
    assert [found.of_partition(name, "Default") for name in "pq"] == [False, True]


@pytest.mark.parametrize(
    ("line", "listed"),
    [
        ("SchedulerType=sched/hold", "SchedulerType=sched/hold"),
        ("PriorityWeightAge=0x10", "PriorityWeightAge=0x10"),
        ("FairShareDampeningFactor=0", "FairShareDampeningFactor=0"),
        ("SchedulerParameters=KillWait=3", "SchedulerParameters=killwait"),
        ("SchedulerParameters=max_rpc_cnt=150", "max_rpc_cnt=150"),
        ("TopologyPlugin=topology/tree", "TopologyPlugin=topology/tree"),
        ("PrologSlurmctld=/a/b", "PrologSlurmctld"),
        ("PreemptMode=PRIORITY,REQUEUE", "PreemptMode=PRIORITY"),
        ("PriorityWeightTRES=CPU=1,License/x=5", "PriorityWeightTRES of license/x"),
        ("PartitionName=p Nodes=w1 MaxTime=soon", "MaxTime=soon (partition:p)"),
        ("PartitionName=p Nodes=w1 OverTimeLimit=UNLIMITED", "OverTimeLimit (partition:p)"),
        ("PartitionName=p Nodes=w1 OverSubscribe=FORCE:4", "OverSubscribe=FORCE:4 (partition:p)"),
    ],
)
def test_what_is_not_simulated_or_not_understood_is_listed_and_never_refused(line, listed):
    assert unsimulated(config(line)) == [listed]


def test_harmless_settings_are_not_listed():
    lines = """SchedulerParameters=bf_continue,nohold_on_prolog_fail,kill_invalid_depend,max_array_tasks=9
        MaxJobCount=50000
        PreemptMode=NONE
        TopologyPlugin=topology/none
        PartitionName=p Nodes=w1 Hidden=YES OverSubscribe=FORCE:1 MaxMemPerNode=0 AllowGroups=ALL"""
    assert unsimulated(config(lines)) == []


@pytest.mark.parametrize("line", ["KillWait=long", "SchedulerParameters=bf_window=0", "bf_window=5"])
def test_a_value_that_cannot_be_used_is_reported_with_its_line(line):
    imported = one(f"{f.NODES}{line}\n")
    assert noted(imported, "(line 3)")


def test_no_weight_is_a_reason_to_refuse_a_node():
    imported = one("NodeName=a CPUs=1 Weight=INFINITE\nNodeName=b CPUs=1 Weight=low\n")
    assert [node.weight for node in imported.model.children] == [2**32 - 1, 1]
    assert noted(imported, "so the node has the weight 1 (line 2)")


def test_a_partitions_qos_is_found_in_any_letter_case_or_asked_for():
    text = f.NODES + "PartitionName=p Nodes=w1 QOS=Spare\n"
    assert one({"conf": text, "qos": f.QOS}).model.slurm.of_partition("p", "QOS") == ("spare",)
    assert noted(one(text), "sacctmgr -P show qos")
