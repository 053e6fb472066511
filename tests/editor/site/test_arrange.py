from itertools import permutations

import pytest

from dashboard.editor.site import edits
from dashboard.editor.site.paths import part_at, walk
from scheduler.energy.defaults import fill
from scheduler.model.site import Group, Node, Site
from tests.editor.site.sketching import shape

ROOM = Site((Group((Node("a"), Node("gpu09")), "r1"), Node("b"), Group((Node("c"),), "r2")))
R1, R2 = ("r1", ["a", "gpu09"]), ("r2", ["c"])


@pytest.mark.parametrize(
    ("action", "place", "target", "tree", "chosen"),
    [
        ("add-nodes", "0", "", [("r1", ["a", "gpu09", "node"]), "b", R2], "0.2"),
        ("add-nodes", "0.0", "", [("r1", ["a", "node", "gpu09"]), "b", R2], "0.1"),
        ("add-rack", "0.0", "", [R1, ("rack-1", ["node"]), "b", R2], "1"),
        ("add-rack", "", "", [R1, "b", R2, ("rack-1", ["node"])], "3"),
        ("clone", "0", "", [R1, ("r3", ["a-2", "gpu10"]), "b", R2], "1"),
        ("enclose", "1", "", [R1, ("rack-1", ["b"]), R2], "1"),
        ("delete", "0.1", "", [("r1", ["a"]), "b", R2], "0.0"),
        ("delete", "2.0", "", [R1, "b", ("r2", [])], "2"),
        ("up", "1", "", ["b", R1, R2], "0"),
        ("down", "2", "", [R1, "b", R2], "2"),
        ("move", "1", "2", [R1, ("r2", ["c", "b"])], "1.1"),
        ("move", "0.0", "top", [("r1", ["gpu09"]), "b", R2, "a"], "3"),
        ("move", "2.0", "0.1", [("r1", ["a", "c", "gpu09"]), "b", ("r2", [])], "0.1"),
    ],
)
def test_the_tree_changes_and_undo_brings_it_back(editing, action, place, target, tree, chosen):
    tab = editing(ROOM)
    assert (tab.arrange(action, place, target), shape(tab.model)) == (chosen, tree)
    tab.send("undo")
    assert tab.model == ROOM


def test_any_move_keeps_every_part_and_follows_the_moved_one():
    parts = dict(walk(ROOM))
    for place, target in permutations(parts, 2):
        if target[: len(place)] != place:
            site, chosen = edits.move(ROOM, place, target)
            assert part_at(site, chosen) == parts[place]
            assert sorted(part.name for _, part in walk(site)) == sorted(p.name for p in parts.values())


def test_what_would_leave_no_site_is_refused(editing):
    tab = editing(site := Site((Group((Node(),)),)))
    assert "at least one node" in tab.arrange("delete", "0")
    assert "into itself" in tab.arrange("move", "0", "0.0")
    assert "Choose a group" in tab.arrange("clone", "")
    assert tab.model == site


def test_a_clone_past_the_limit_is_refused(editing):
    assert "1,000,000" in editing(Site.of_nodes(600_000)).arrange("clone", "0")


def test_new_nodes_do_not_end_the_assumed_power_of_the_others(editing):
    tab = editing(Site.of_nodes(4))
    tab.arrange("add-rack", "")
    assert fill(tab.model)[1] == ("nodes",)


def test_a_place_that_is_gone_gives_the_nearest(editing):
    tab = editing(ROOM)
    assert [tab.send("site/show", place=at)["place"] for at in ("0.7", "1.0.3", "x", "-1")] == [
        "0.1",
        "1",
        "",
        "",
    ]
