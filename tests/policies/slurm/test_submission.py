"""A log's jobs ask the same of another cluster or configuration."""

import pytest

from tests.formats.clusters import at
from tests.making import column, nodes, starts
from tests.policies.slurm.twin import HOUR, conf, logged, replay, start


def test_six_tasks_still_run_when_the_nodes_have_four_cores():
    rows = [
        logged(1, line="-n 6", cpus=6),
        logged(2, line="-c 6", cpus=6),
        logged(3, line="-n 2 -c 3", cpus=6),
    ]
    result = replay(rows, conf(4))
    assert (column(result, "state"), nodes(result, 1), nodes(result, 3)) == (
        ["done", "rejected", "done"],
        [[0, 1]],
        [[2, 3]],
    )


@pytest.mark.parametrize(
    ("line", "expected"), [("-N 2 -n 6", 1), ("-N 2 --ntasks-per-node=3", 100), ("", 100), ("-n 6", 1)]
)
def test_only_tasks_per_node_fix_a_jobs_shape(line, expected):
    assert (
        start(
            replay([logged(1, cpus=2), logged(2, 1, line=line, cpus=6, nodes=2)], conf(2, "DefMemPerCPU=9")),
            "2",
        )
        == expected
    )


@pytest.mark.parametrize("site", [conf(4), conf(4, "DefMemPerCPU=9")])
def test_a_job_has_the_number_of_nodes_that_it_names(site):
    assert nodes(replay([logged(1, line="-N 3 -n 4", cpus=4, nodes=3)], site), 1) == [[0, 1, 2]]


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [("ib", [1]), ("amd&ib", [2]), ("fast|amd", [2]), ("(amd|intel)&ib", [1]), ("lost", [0])],
)
def test_a_job_gets_nodes_with_its_features(constraint, expected):
    more = [
        f"NodeName=m{n} CPUs=4 RealMemory=8000 Features={f},ib Weight={n}"
        for n, f in [(2, "intel"), (3, "amd")]
    ]
    result = replay([logged(1, Constraints=constraint)], conf(1, *more, node="Features=intel"))
    assert nodes(result, 1) == [expected]
    assert any("features that no node" in note for note in result.notes) == (constraint == "lost")


def test_named_and_excluded_nodes_count():
    result = replay([logged(1, line="-w n3"), logged(2, line="-x n[1-3]")], conf(4))
    assert (nodes(result, 1), nodes(result, 2)) == ([[2]], [[3]])


def test_only_jobs_that_had_the_default_memory_follow_it():
    rows = [
        logged(1, cpus=2, memory=2000),
        logged(2, cpus=2, memory=500),
        logged(3, 0, 9, "--mem=2000", 2, 1, 2000),
    ]
    result = replay(rows, conf(3, "DefMemPerCPU=1000"), DefMemPerCPU="3G")
    assert column(result, "memory_mb") == [6144, 500, 2000]


def test_a_job_with_no_memory_and_no_default_has_all_of_its_nodes():
    assert starts(replay([logged(n, line="-c 1", cpus=1) for n in (1, 2)], conf())) == [0, 100]


def test_a_partition_can_give_whole_nodes_or_cease_to():
    shared = [logged(n, cpus=1) for n in (1, 2)]
    assert starts(replay(shared, conf(), settings={"partition:batch.OverSubscribe": "EXCLUSIVE"})) == [0, 100]
    assert starts(replay(shared, conf(), SelectType="linear")) == [0, 100]
    whole, site = [logged(n, ReqCPUS=1) for n in (1, 2)], conf(partition="OverSubscribe=EXCLUSIVE")
    assert starts(replay(whole, site)) == [0, 100]
    assert starts(replay(whole, site, settings={"partition:batch.OverSubscribe": "NO"})) == [0, 0]


def test_a_job_with_no_limit_or_the_default_one_has_the_partitions():
    rows = [logged(1, Timelimit="Partition_Limit"), logged(2, Timelimit="00:10:00")]
    rows += [logged(3, line="-t 10", Timelimit="00:10:00"), logged(4, run=HOUR, Timelimit="Partition_Limit")]
    result = replay(
        rows, conf(partition="DefaultTime=10 MaxTime=2:00:00"), settings={"partition:batch.DefaultTime": 5}
    )
    assert column(result, "limit_s") == [300, 300, 600, 2 * HOUR]


def held(id, submit, eligible, line, **cells):
    return logged(id, eligible, line=line, cpus=1, Submit=at(submit), Eligible=at(eligible), **cells)


def test_a_dependent_job_follows_its_simulated_parent_and_waits_only_from_then():
    rows = [logged(1, 0, 500), logged(2, 1, 100), held(3, 2, 101, "-d afterok:2")]
    result = replay(rows, conf())
    assert (starts(result), column(result, "wait_s")) == ([0, 500, 600], [0, 499, 0])
    assert column(result, "recorded_wait_s") == [0, 0, 0]


@pytest.mark.parametrize(
    ("dependency", "expected"),
    [
        ("afterany:1", 300),
        ("afterok:1_1", 100),
        ("afternotok:1_1,afterok:2", 200),
        ("afterok:1?afterok:2", 200),
        ("after:2", 5),
        ("singleton", 200),
        ("afterok:99", 900),
        ("after:2+10", 900),
    ],
)
def test_each_kind_of_dependency(dependency, expected):
    rows = [
        logged("1_1", 0, 100),
        logged("1_2", 0, 300),
        logged(2, 0, 200),
        held(3, 5, 900, f"-d {dependency}"),
    ]
    assert start(replay(rows, conf(4)), "3") == expected


def test_a_job_that_was_held_keeps_the_place_of_its_submission():
    rows = [logged(1, 0, 500), held(2, 1, 100, ""), logged(3, 50)]
    assert start(replay(rows, conf()), "2") == 500


def test_an_arrays_throttle_follows_the_simulation():
    rows = [held(f"1_{n}", 0, 0 if n < 2 else 900, "--array=0-4%2") for n in range(5)]
    assert starts(replay(rows, conf())) == [0, 0, 100, 100, 200]


def test_each_part_of_a_heterogeneous_job_stays_in_its_partition():
    site = conf(3, "PartitionName=left Nodes=n[1-2]", "PartitionName=right Nodes=n3")
    rows = [
        logged(1, Partition="right"),
        logged("2+0", 1, Partition="left"),
        logged("2+1", 1, Partition="right"),
    ]
    result = replay(rows, site)
    assert (start(result, "2"), nodes(result, 2)) == (100, [[0, 2]])


def test_recorded_starts_and_nodes_steer_nothing():
    def rows(late, host):
        return [
            logged(n, n, 100, Start=at(n + late * n), End=at(n + late * n + 100), NodeList=host)
            for n in range(1, 6)
        ]

    one, other = replay(rows(0, "n1"), conf(2)), replay(rows(77, "n2"), conf(2))
    assert starts(one) == starts(other) == [0, 1, 100, 101, 200]


def test_an_option_that_is_not_simulated_is_listed():
    result = replay([logged(1, line="--contiguous -L matlab")], conf(1, "TopologyPlugin=topology/tree"))
    assert [note for note in result.notes if "ot simulated" in note] == [
        "Not simulated: TopologyPlugin=topology/tree.",
        "Jobs ask for --contiguous, which is not simulated (1).",
        "Jobs ask for --licenses, which is not simulated (1).",
    ]
