from scheduler.formats import merge
from scheduler.model.site import Site
from scheduler.model.workload import After, Job, Parent, Tasks, Workload


def job(name, **fields):
    return Job(name, 10, (Tasks(),), 60, **fields)


def test_dated_workloads_are_put_on_one_clock():
    later, earlier = Workload((job("a", start_s=20),), epoch_s=1500), Workload((job("b"),), epoch_s=1000)
    merged = merge([later, earlier, Workload((job("c"),))])
    assert merged.epoch_s == 1000
    assert [(j.submit_s, j.start_s) for j in merged.jobs] == [(510, 520), (10, None), (10, None)]


def test_ids_in_use_get_a_prefix_and_dependencies_follow():
    second = Workload((job("1"), job("2", after=After((After((Parent("1"),)),)))), name="second")
    merged = merge([Workload((job("1"),)), second])
    assert [j.id for j in merged.jobs] == ["1", "2:1", "2:2"]
    assert list(merged.jobs[2].after.parents()) == [Parent("2:1")]
    assert "ids of second" in merged.description


def test_the_first_to_name_a_site_or_setting_decides():
    first = Workload((), settings={"policy": "haizea"})
    merged = merge([first, Workload((), site=Site.of_nodes(3), settings={"policy": "easy", "seed": 1})])
    assert (merged.site.nodes, merged.settings) == (3, {"policy": "haizea", "seed": 1})
