from playwright.sync_api import expect

from tests.browser.test_accessibility import faults
from tests.editor.site.test_in_the_browser import press, retype, settled, upload
from tests.editor.slurm_files import archive

# 5,000 nodes in 50 racks. Partition p has every rack from the p-th on.
LARGE = "".join(
    [f"NodeName=r{r:02}n[001-100] CPUs=8 Feature=ib,rack{r} Weight={r}\n" for r in range(1, 51)]
    + [f"PartitionName=p{p} Nodes=r[{p:02}-50]n[001-100] MaxTime={p}-0\n" for p in range(1, 41)]
)


def whole_site(page, name, data):
    upload(page, name, data)
    page.locator("h2 a").click()
    press(page, "Edit")
    settled(page)
    page.get_by_role("button", name="Whole site").click()
    settled(page)


def test_a_typed_feature_shows_in_the_partitions_of_an_archive(page):
    whole_site(page, "twin.tar.gz", archive())
    assert faults(page) == []
    press(page, "g1")
    retype(page, page.get_by_label("Features"), "amd, nvlink")
    settled(page)
    page.get_by_role("button", name="Whole site").click()
    expect(page.locator("#partition-table tbody tr").last).to_contain_text("nvlink (1)")


def test_forty_partitions_of_five_thousand_nodes_fit_the_page(page):
    whole_site(page, "slurm.conf", LARGE.encode())
    rows = page.locator("#partition-table tbody tr")
    expect(rows).to_have_count(40)
    expect(rows.last.locator("td").nth(1)).to_have_text(f"{11 * 100:,}")
    assert rows.first.bounding_box()["height"] < 40
    for width in (1280, 900, 400):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("#partition-table").bounding_box()["height"] < 600
