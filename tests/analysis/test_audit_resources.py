"""Each test builds a sound schedule, and then the same with one fault."""

import pytest

from scheduler.model.errors import AuditError
from scheduler.model.site import Gpu, Group, Site
from scheduler.model.workload import Tasks
from tests.analysis.handmade import CARD, Plan, caught, job, node

ON_NODE_0 = [(0, 1, 0, 1)]


def test_a_core_held_twice():
    def plan(start):
        return (
            Plan(node(), job("a", tasks=3), job("b", tasks=2))
            .run("a", 0, 10, (0, 3))
            .run("b", start, start + 10, (2, 4))
        )

    caught(plan(10), plan(9.5), r"job a and job b clash at 9\.5 s")


def test_a_range_of_cores_that_swallows_another():
    def plan(*cores):
        return (
            Plan(node(count=2), job("a"), job("b", tasks=4)).run("a", 0, 10, (2, 3)).run("b", 1, 11, *cores)
        )

    caught(plan((0, 2), (3, 5)), plan((0, 4)), "clash")


def test_parts_of_a_core_that_overlap():
    def plan(low):
        plan = Plan(node(), *(job(id, tasks=Tasks(cores=0.5)) for id in "ab"))
        return plan.run("a", 0, 10, (0, 0.5), placed=ON_NODE_0).run(
            "b", 0, 10, (low, low + 0.5), placed=ON_NODE_0
        )

    caught(plan(0.5), plan(0.499), "clash")


@pytest.mark.parametrize("down", [(5, 6), (0, 1, "OFF", "ON"), (9,)])
def test_a_run_on_a_node_that_is_not_on(down):
    def plan(off):
        return Plan(node(count=3), job("a", tasks=8)).run("a", 0, 10, (0, 8)).down(off, *down)

    caught(plan(2), plan(1), "node 1 not being on")


def test_memory_over_committed_by_two_jobs_unless_it_is_ignored():
    def plan(megabytes, **settings):
        jobs = job("a", tasks=Tasks(2, memory_mb=300)), job("b", tasks=Tasks(memory_mb=megabytes))
        return Plan(node(memory_mb=1000), *jobs, **settings).run("a", 0, 10, (0, 2)).run("b", 5, 15, (2, 3))

    caught(plan(400), plan(401), "memory is over-committed on node 0 at 5 s")
    caught(plan(401, ignore_memory=True), plan(401), "memory")


def test_memory_over_committed_on_whole_nodes():
    def plan(megabytes):
        return Plan(node(count=9, memory_mb=1000), job("a", tasks=Tasks(36, memory_mb=megabytes))).run(
            "a", 0, 10, (0, 36)
        )

    caught(plan(250), plan(251), "takes more memory than a node has")


def test_a_named_resource_over_committed_or_absent():
    def plan(**resources):
        jobs = (job(id, tasks=Tasks(resources={"licence": 2})) for id in "ab")
        return Plan(node(resources=resources), *jobs).run("a", 0, 10, (0, 1)).run("b", 0, 10, (1, 2))

    caught(plan(licence=4), plan(licence=3), "licence is over-committed")
    caught(plan(licence=4), plan(), "more licence than a node has")


def two_gpu_jobs(gpus, *units, site=None, **tasks):
    plan = Plan(
        site or node(count=2, gpus=(CARD,)), *(job(id, tasks=Tasks(gpus=gpus, **tasks)) for id in "ab")
    )
    return plan.run("a", 0, 10, (0, 1), units=[(0, "gpu", 0, gpus)]).run("b", 0, 10, (1, 2), units=units)


@pytest.mark.parametrize(
    ("units", "fault"),
    [
        ([(0, "gpu", 0, 1)], "gpu 0 of node 0 is over-committed"),
        ([(0, "gpu", 2, 1)], "a GPU that its node lacks"),
        ([(1, "gpu", 0, 1)], "GPUs on a node where it has no task"),
        ([], "other GPUs on a node than its tasks there need"),
        ([(0, "gpu", 0, 0.5), (0, "gpu", 1, 0.5)], "asked for whole GPUs"),
    ],
)
def test_wrong_gpus(units, fault):
    caught(two_gpu_jobs(1, (0, "gpu", 1, 1)), two_gpu_jobs(1, *units), fault)


def test_shares_of_a_gpu_that_exceed_it():
    caught(two_gpu_jobs(0.5, (0, "gpu", 0, 0.5)), two_gpu_jobs(0.501, (0, "gpu", 0, 0.501)), "over-committed")


def test_gpus_gathered_on_one_of_a_jobs_nodes():
    def plan(*units):
        plan = Plan(node(count=2, gpus=(CARD,)), job("a", tasks=Tasks(2, cores=4, gpus=1)))
        return plan.run("a", 0, 10, (0, 8), placed=[(0, 2, 0, 1)], units=[(n, "gpu", u, 1) for n, u in units])

    caught(plan((0, 0), (1, 0)), plan((0, 0), (0, 1)), "other GPUs")


@pytest.mark.parametrize("wish", [{"gpu_models": ("a100",)}, {"gpu_memory_mb": 30_000}])
def test_a_gpu_of_the_wrong_model_or_size(wish):
    site = node(gpus=(CARD, Gpu(model="A10", memory_mb=24_000)))
    sound, faulty = (two_gpu_jobs(1, (0, "gpu", unit, 1), site=site, **wish) for unit in (1, 2))
    caught(sound, faulty, "job b holds a GPU of a model or size")


def test_a_unit_over_committed_or_missing():
    def plan(*units):
        site = node(resources={"disk": 20}, units={"disk": (10, 10)})
        tasks = Tasks(resources={"disk": 12}, units={"disk": (6, 6)})
        return Plan(site, job("a", tasks=tasks)).run(
            "a", 0, 10, (0, 1), units=[(0, "disk", u, 6) for u in units]
        )

    caught(plan(0, 1), plan(0, 0), "disk 0 of node 0 is over-committed")
    caught(plan(0, 1), plan(0), "lacks units of disk")
    caught(plan(0, 1), plan(0, 2), "a unit of disk that its node lacks")


@pytest.mark.parametrize("cores", [(0, 2), (0, 4)])
def test_too_few_or_too_many_cores(cores):
    def plan(held):
        return Plan(node(), job("a", tasks=3)).run("a", 0, 10, held)

    caught(plan((0, 3)), plan(cores), "does not hold the cores")


def test_a_task_split_over_two_nodes():
    def plan(cores, tasks, placed=()):
        return Plan(node(count=2), job("a", tasks=tasks)).run("a", 0, 10, cores, placed=placed)

    caught(plan((3, 4), 1), plan((3.5, 4.5), 1), "split over nodes")
    caught(plan((2, 4), Tasks(cores=2), ON_NODE_0), plan((3, 5), Tasks(cores=2), ON_NODE_0), "other cores")


def test_tasks_of_the_wrong_group():
    def plan(*placed):
        return Plan(node(), job("a", tasks=(Tasks(), Tasks(memory_mb=5)))).run(
            "a", 0, 10, (0, 2), placed=placed
        )

    sound = plan((0, 1, 0, 1), (0, 1, 1, 1))
    caught(sound, plan((0, 1, 0, 2)), "does not have the tasks")
    caught(sound, plan((0, 1, 0, 1), (0, 1, 2, 1)), "a group that it lacks")


@pytest.mark.parametrize(
    ("wish", "settings", "sound", "faulty", "fault"),
    [
        ({"spread": "one-node"}, {}, (2, 4), (3, 5), "stay on one node"),
        ({}, {"one_node": True}, (2, 4), (3, 5), "stay on one node"),
        ({"spread": "one-per-node"}, {}, (3, 5), (2, 4), "one task a node"),
        ({"hosts": ("East",)}, {}, (3, 5), (7, 9), "outside its hosts"),
        ({"hosts": ("node_1", "big")}, {}, (7, 9), (3, 5), "outside its hosts"),
        ({"queue": "large"}, {}, (8, 10), (7, 9), "outside its partition"),
    ],
)
def test_a_job_on_nodes_that_it_may_not_use(wish, settings, sound, faulty, fault):
    site = Site((Group((node(count=2),), name="east"), node(name="big", partitions=("large",))))
    plans = (
        Plan(site, job("a", tasks=2, **wish), **settings).run("a", 0, 10, cores) for cores in (sound, faulty)
    )
    caught(*plans, fault)


@pytest.mark.parametrize(
    ("hold", "fault"),
    [
        ((0, 1, 2, 0, 1), "other nodes than those of its cores"),
        ((0, 1, 3, 7, 9), "impossible row in holds"),
        ((0, 0, 1, None, None), "cores that do not suit"),
    ],
)
def test_a_table_that_makes_no_sense(hold, fault):
    plan = Plan(node(count=2), job("a")).run("a", 0, 10, (0, 1))
    plan.holds = [hold]
    with pytest.raises(AuditError, match=fault):
        plan.result()
