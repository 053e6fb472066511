from playwright.sync_api import expect

from tests.charts.test_in_the_browser import open_section
from tests.formats.clusters import MACHINES, PBSNODES, PODS, SACCT

VALUES = "chart => chart.data.flatMap(trace => [...(trace.y ?? [])])"


def choose(page, texts):
    files = [
        {"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in texts.items()
    ]
    page.locator("[type=file]").set_input_files(files)


def drawn(page, name):
    chart = page.locator(f"[data-figure={name}]")
    chart.scroll_into_view_if_needed()
    expect(chart).to_have_attribute("aria-busy", "false")
    return chart


def test_upload_pbsnodes_and_sacct_run_and_read_the_gpu_charts(page):
    page.goto("/upload")
    page.get_by_label("Replace user and job names").check()
    choose(page, {"nodes.txt": PBSNODES, "jobs.txt": SACCT})
    expect(page.locator(".findings")).to_be_visible()
    page.get_by_role("link", name="Import report").click()
    expect(page.get_by_text("drained (c2) are simulated as working")).to_be_visible()
    page.get_by_role("link", name="Set up a run").click()
    page.get_by_role("button", name="Run", exact=True).click()
    # All four GPUs are held from the first second to the last.
    expect(page.locator(".headlines div", has_text="GPU utilisation")).to_contain_text("100%")
    open_section(page, "GPUs")
    expect(drawn(page, "gpu_map")).to_contain_text("g2 gpu1")
    assert max(filter(None, drawn(page, "gpu_util").evaluate(VALUES))) == 100
    open_section(page, "Waiting")
    expect(page.get_by_role("row", name="Mean 3 min 45 s 2 min 30 s")).to_be_visible()
    expect(drawn(page, "recorded_waits")).to_contain_text("Simulated")
    open_section(page, "Jobs")
    expect(page.locator("#job-table")).to_contain_text("user2")

    page.get_by_role("button", name="Share", exact=True).click()
    page.get_by_role("button", name="Make a link").click()
    link = page.get_by_label("Share link").input_value()
    with page.expect_response("**/share-choices"):
        page.get_by_label("Also let them download").check()
    assert page.request.get(link + "bundle.zip").ok


def test_map_the_columns_of_two_tables(page):
    page.goto("/upload")
    choose(page, {"pods.csv": PODS, "machines.csv": MACHINES})
    expect(page.locator("[data-read]")).to_contain_text("16 GB")
    page.get_by_label("Unit of memory").select_option("MB")
    expect(page.locator("[data-read]")).to_contain_text("16 MB")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_label("Each row is")).to_have_value("nodes")
    page.get_by_role("button", name="Import").click()
    expect(page.locator(".findings")).to_be_visible()
    page.get_by_role("link", name="Import report").click()
    expect(page.get_by_text("2 items added")).to_be_visible()
