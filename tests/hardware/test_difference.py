from msgspec.structs import replace

from scheduler.hardware.difference import difference
from scheduler.model.site import Cooling, Gpu, Group, Node, Processor, PState, Site

A, B = Node("a", 2, memory_mb=1024), Node("b", 3)


def rack(*nodes, **fields):
    return Site((Group(nodes, "rack"),), **fields)


def test_equal_sites_do_not_differ():
    assert difference(rack(A, B), rack(A, B)) == []


def test_a_change_is_named_with_its_place_and_units_after_the_totals():
    assert difference(rack(A, B), rack(replace(A, count=4, memory_mb=None), B, cooling=Cooling())) == [
        "Nodes in all: 5 → 7",
        "Cores in all: 5 → 7",
        "Site: cooling added",
        "rack / a: Nodes 2 → 4",
        "rack / a: Memory 1 GB → not set",
    ]


def test_a_part_that_comes_or_goes_does_not_make_its_neighbours_look_changed():
    assert difference(rack(A, B), rack(Node("c", 2), A))[2:] == [
        "rack / b: removed (3 nodes)",
        "rack / c: added (2 nodes)",
    ]


def test_renaming_and_reordering_are_told_apart_from_replacing():
    assert difference(rack(A, B), rack(B, replace(A, name="z"))) == [
        "rack / z: Name a → z",
        "rack: its parts are in another order",
    ]


def test_a_change_deep_in_a_node_says_where():
    def node(watts, *gpus):
        return rack(
            replace(A, processors=(Processor(model="Xeon", pstates=(PState("P0", watts),)),), gpus=gpus)
        )

    assert difference(node(90, Gpu(1, "T4"), Gpu(2, "L4")), node(95, Gpu(2, "L4"))) == [
        "GPUs in all: 6 → 4",
        "rack / a: processor 1 × Xeon, P-state P0, Full load 90 W → 95 W",
        "rack / a: GPU 1 × T4 removed",
    ]


def test_one_change_to_a_thousand_nodes_is_one_line():
    before, after = (Site(tuple(Node(f"n{n}", memory_mb=mb) for n in range(1000))) for mb in (1024, 2048))
    assert difference(before, after) == ["n0 and 999 others: Memory 1 GB → 2 GB"]
