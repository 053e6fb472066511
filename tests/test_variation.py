from collections import Counter

import pytest

from scheduler import Gpu, Node, Site, Workload
from scheduler.model.errors import InputError
from scheduler.model.inventory import Inventory
from scheduler.model.site import Cluster, Group
from scheduler.variation import Sizes, resize, scale_load
from tests.making import column, job, run, server, starts

CPU, GPU = Node("cpu", 6), Node("gpu", 2, gpus=(Gpu(4),))
SITES = {
    "flat": Site((CPU, GPU)),
    "racks": Site((Group((Group((CPU,), count=3), Group((GPU,))), kind="Room"),)),
    "mixed racks": Site((Group((CPU, GPU), count=3),)),
    "named one by one": Site(tuple(Node(f"n{number}", gpus=(Gpu(number),)) for number in (1, 2, 3))),
}


def mix(site):
    counts = Counter()
    for span in Inventory(site).spans:
        counts[span.node.name] += span.node.count
    return counts


@pytest.mark.parametrize("site", SITES.values(), ids=SITES)
def test_each_size_is_exact_and_holds_all_that_a_smaller_one_does(site):
    smaller = Counter()
    for nodes in range(1, 60):
        larger = mix(resize(site, nodes=nodes))
        assert larger.total() == nodes
        assert larger >= smaller
        smaller = larger
    assert mix(resize(site, nodes=2 * site.nodes)) == mix(site) + mix(site)


@pytest.mark.parametrize("site", SITES.values(), ids=SITES)
def test_resizing_by_gpus_leaves_other_nodes_alone(site):
    sizes = list(Sizes(site, "gpus", 3 * site.gpus))
    assert sizes[-1] == 3 * site.gpus
    for gpus in sizes:
        resized = resize(site, gpus=gpus)
        assert (resized.gpus, mix(resized)["cpu"]) == (gpus, mix(site)["cpu"])


@pytest.mark.parametrize(
    ("site", "sizes", "cause"),
    [
        (SITES["flat"], {"gpus": 10}, "take 8 or 12"),
        (SITES["flat"], {"gpus": 1}, "take 4"),
        (SITES["flat"], {"gpus": 8, "nodes": 8}, "not by both"),
        (Site((CPU,)), {"gpus": 4}, "no GPU nodes"),
        (Site((Node(count=2),), clusters=(Cluster("a", ("node_0", "node_1")),)), {"nodes": 3}, "one by one"),
    ],
)
def test_a_size_that_the_site_cannot_have_is_refused(site, sizes, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        resize(site, **sizes)
    assert refusal.value.field.startswith("resize_")


def test_racks_are_added_as_they_fill():
    site = Site((Group((server(2),), watts=50),))
    # For 100 s: five nodes idle at 100 W, one busy core at 100 W, and three racks.
    assert run([job(1)], site, resize_nodes=5).summary["energy_j"] == (500 + 100 + 150) * 100


def test_a_cluster_whose_nodes_are_gone_goes_too():
    site = Site((CPU, GPU), clusters=(Cluster("a", ("cpu",)), Cluster("b", ("gpu",))))
    assert [cluster.name for cluster in resize(site, nodes=1).clusters] == ["a"]


def test_load_divides_the_gaps_and_a_window_moves_with_its_job():
    jobs = (job(1, 100), job(2, 300, start_s=400, recorded_start_s=410), job(3, 500, deadline_s=900))
    _, second, third = scale_load(Workload(jobs), 2).jobs
    assert (second.submit_s, second.start_s, second.recorded_start_s) == (200, 300, None)
    assert (third.submit_s, third.deadline_s, third.run_s) == (300, 700, 100)


def test_size_and_load_are_settings_of_a_run_and_are_noted():
    jobs = [job(1, 0), job(2, 100)]
    assert column(run(jobs, 1, load=4), "wait_s") == [0, 75]
    result = run(jobs, 1, load=4, resize_nodes=2)
    assert starts(result) == [0, 25]
    assert "resized from 1 to 2 nodes" in " ".join(result.notes)
