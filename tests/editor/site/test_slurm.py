"""A site with a Slurm configuration: what the editor shows of it, and that no edit loses any."""

import io
import zipfile

import pytest
from msgspec.structs import replace

from dashboard.library import store
from dashboard.library.models import Item
from scheduler import formats
from scheduler.formats import Source
from scheduler.model.site import Group, Node, Site
from scheduler.model.slurm.config import Slurm
from tests.dashboard_actions import SITE, stored, upload, words
from tests.editor.site.sketching import SiteTab, errors
from tests.editor.slurm_files import FILES, HELD, archive
from tests.editor.test_own_files import download

TAGS = [(("intel", "rack1"), 10)] * 2 + [(("intel", "rack2"), 20)] * 2 + [(("amd",), 100)]


@pytest.fixture
def item(web):
    return stored(web, "twin.tar.gz", archive())


@pytest.fixture
def tab(web, item):
    return SiteTab.of(web, item)


@pytest.fixture
def config(item):
    return store.model(item.latest).slurm


def tags(site):
    return [(node.features, node.weight) for node in site.children]


def cells(view):
    rows = view.select("#partition-table tbody tr")
    return [[" ".join(cell.text.split()) for cell in row.select("th, td")] for row in rows]


def conf_of(tab):
    return [name.rpartition("/")[2] for name in tab.send("source")["files"]].index("slurm.conf")


def test_the_whole_site_shows_its_partitions(tab):
    view = tab.view()
    few, more = "intel, rack1 (2), rack2 (2)", "intel (4), rack1 (2), rack2 (2), amd (1)"
    assert cells(view) == [
        ["batch default", "n[1-4]", "4", "32", "0", few, "10, 20", "12 h", "1", "10", "–"],
        ["all", "g1,n[1-4]", "5", "48", "4", more, "10 to 100", "unlimited", "2", "1", "high"],
    ]
    assert f"also holds {HELD.replace('2 partitions, ', '')}." in view.find(id="slurm-contents").text
    assert tab.view(place="0").find(id="partition-table").has_attr("hidden")


def test_without_a_configuration_the_table_has_only_what_the_nodes_say(editing):
    view = editing(Site((Group((Node("n", 4, partitions=("a",)),), count=3),))).view()
    assert cells(view) == [["a", "n_[0-11]", "12", "12", "0", "–", "1"]]
    assert not view.find(id="slurm-contents")
    assert editing(Site.of_nodes(4)).view().find(id="partition-table").has_attr("hidden")


def test_a_partition_that_has_lost_its_nodes_is_still_listed(editing):
    view = editing(Site((Node(),), slurm=Slurm(partitions={"old": {"MaxTime": "30"}}))).view()
    assert cells(view) == [["old", "–", "0", "0", "0", "–", "–", "30 min", "1", "1", "–"]]


@pytest.mark.parametrize(
    ("search", "found"),
    [("RACK2", ["n3", "n4"]), ("weight=10", ["n1", "n2"]), ("amd Weight 100", ["g1"]), ("weight=1", [])],
)
def test_nodes_are_found_by_feature_and_weight(tab, search, found):
    assert [name.text for name in tab.view(search=search).select("#tree button span")][1:] == found


def test_features_and_weight_are_typed_and_undone(tab, config):
    tab.type("4", {"features": "amd nvlink", "weight": "5"})
    assert list(errors(tab.type("4", {"weight": "-1"}))) == ["weight"]
    assert (tags(tab.model), tab.model.slurm) == ([*TAGS[:4], (("amd", "nvlink"), 5)], config)
    tab.send("undo")
    assert (tags(tab.model), tab.model.slurm) == (TAGS, config)


def test_the_catalogue_clones_and_moves_lose_nothing(tab, config):
    tab.view("edit", place="0", action="server", choice="AMD EPYC 7763")
    tab.view("edit", place="4", action="gpu", entry="gpus.0", choice="T4")
    tab.arrange("clone", "4")
    tab.arrange("up", "4")
    tab.type("", {"description": "Ours"})
    assert (tab.model.cores, tab.model.slurm) == (128 + 3 * 8 + 2 * 16, config)
    assert tags(tab.model) == [*TAGS[:3], TAGS[4], TAGS[3], TAGS[4]]


def test_nodes_of_the_same_hardware_keep_their_own_features_and_weights(tab):
    tab.type("0", {"memory_mb": "32"}, alike=True)
    assert ([node.memory_mb // 1024 for node in tab.model.children], tags(tab.model)) == (
        [32] * 4 + [64],
        TAGS,
    )
    tab.type("0", {"features": "rack1, ib"}, alike=True)
    assert tags(tab.model) == [(("rack1", "ib"), 10)] * 2 + [(("rack2", "ib"), 20)] * 2 + TAGS[4:]


def test_reservations_and_downtimes_follow_a_renamed_node(tab):
    tab.type("0", {"name": "first"})
    config = tab.model.slurm
    assert (config.reservations[0].nodes, config.downtimes[0].nodes) == (("first", "n2"), ("first",))


def test_a_saved_edit_its_duplicate_and_its_download_hold_everything(web, item, tab, config):
    tab.type("4", {"weight": "7"})
    tab.send("save")
    web.post(f"/library/{item.pk}/duplicate")
    [back] = formats.read([Source(*download(web, item))])
    sites = [back.model, *(store.model(each.latest) for each in Item.objects.all())]
    assert [(tags(site), site.slurm) for site in sites] == [([*TAGS[:4], (("amd",), 7)], config)] * 3


@pytest.mark.parametrize("files", [FILES, {"twin.tar.gz": archive()}], ids=["files", "archive"])
def test_an_edit_of_slurm_conf_stays_in_its_files_and_is_told_in_the_history(web, files):
    upload(web, files)
    tab = SiteTab.of(web, item := Item.objects.get())
    tab.rewrite("Age=1000", "Age=5000", file=conf_of(tab))
    tab.rewrite("12:00:00", "1-0", file=conf_of(tab))
    tab.send("save")
    history = words(web.get(f"/library/{item.pk}/history"))
    assert "Slurm: PriorityWeightAge 1000 → 5000 Partition batch: MaxTime 12:00:00 → 1-0" in history
    saved = zipfile.ZipFile(io.BytesIO(download(web, item)[1]))
    conf = FILES["slurm.conf"].replace("Age=1000", "Age=5000").replace("12:00:00", "1-0")
    assert {name: saved.read(name).decode() for name in saved.namelist()} == FILES | {"slurm.conf": conf}
    assert "losses" not in item.latest.facts


def test_an_error_is_marked_on_the_line_of_its_file(tab):
    fault = tab.retype("CPUs=16", "CPUs=many", file=conf_of(tab))
    assert (fault["file"].rpartition("/")[2], fault["line"]) == ("slurm.conf", 6)


def test_after_an_edit_of_a_field_the_parameters_are_changed_in_json(tab):
    tab.type("4", {"weight": "7"})
    tab.rewrite('"PriorityWeightAge": "1000"', '"PriorityWeightAge": "9"')
    assert (tab.model.slurm.get("PriorityWeightAge"), tab.model.children[4].weight) == (9, 7)


@pytest.mark.parametrize(("view", "title"), [("lwf", "LWF"), ("dcworms", "DCworms XML")])
def test_a_format_that_cannot_hold_them_says_so_and_its_text_leaves_them_alone(tab, config, view, title):
    shown = tab.send("source", view=view)
    assert {
        f"{title} cannot hold the Slurm configuration of the site, with its {HELD}.",
        f"{title} cannot hold the features of 5 kinds of node.",
        f"{title} cannot hold the weight of 5 kinds of node.",
    } <= set(shown["losses"])
    # LWF has no names, so the first four nodes look the same in it.
    text = shown["text"].replace("16384", "8192", 1)
    tab.send("source/keep", text=text, view=view, file=0, step=shown["step"])
    tab.send("source/apply")
    assert (tags(tab.model), tab.model.slurm) == (TAGS, config)
    assert [node.memory_mb // 1024 for node in tab.model.children] == [8, 16, 16, 16, 64]


def test_a_tab_that_is_behind_keeps_the_other_tabs_change_of_the_configuration(web, tab, config):
    other = SiteTab(web, tab.address)
    tab.rewrite("Age=1000", "Age=5000", file=conf_of(tab))
    other.type("4", {"weight": "7"})
    both = SiteTab(web, tab.address).model
    assert both.slurm == replace(config, settings=config.settings | {"PriorityWeightAge": "5000"})
    assert tags(both) == [*TAGS[:4], (("amd",), 7)]


def test_the_report_and_the_items_page_say_what_the_configuration_holds(web):
    report = web.get(upload(web, FILES).url)
    line = f"Its Slurm configuration holds {HELD}. Runs on this site use the policy slurm by default."
    assert line in words(report)
    assert line in words(web.get(Item.objects.get().get_absolute_url()))
    assert "Slurm configuration" not in words(web.get(stored(web, "lab.json", SITE).get_absolute_url()))
