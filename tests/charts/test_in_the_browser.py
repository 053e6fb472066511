import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from scheduler.examples import EXAMPLES
from tests.browser.test_accessibility import faults

RANGES = """() => [...document.querySelectorAll('.chart:not(.whole-run)')].map(c => c.layout.xaxis.range)"""


def drawn(page, first="[data-figure] .main-svg"):
    expect(page.locator(first).first).to_be_visible(timeout=30_000)
    expect(page.locator("[aria-busy=true]")).to_have_count(0, timeout=30_000)


def open_example(page, slug):
    page.get_by_role("button", name=f"Run {EXAMPLES[slug].title}").click()
    drawn(page)


def open_section(page, title):
    tab = page.get_by_role("navigation", name="Sections of the result").get_by_role("link", name=title)
    tab.click()
    expect(tab).to_have_attribute("aria-current", "page")
    page.wait_for_load_state()


def option(page, name):
    return parse_qs(urlsplit(page.url).query)[name][0]


def point(page, figure, seconds, share_down):
    """Where a time lies on the screen, that far down the plot."""
    chart = page.locator(f"[data-figure={figure}]")
    chart.evaluate("chart => chart.scrollIntoView({block: 'center'})")
    start, end = chart.evaluate("chart => chart.layout.xaxis.range")
    box = chart.locator(".nsewdrag").bounding_box()
    return box["x"] + box["width"] * (seconds - start) / (end - start), box["y"] + box["height"] * share_down


def test_a_drag_zooms_all_charts_a_click_opens_a_job_and_the_address_keeps_both(page):
    open_example(page, "leases")
    open_section(page, "Schedule")
    drawn(page)
    whole = page.evaluate(RANGES)
    page.mouse.move(*point(page, "queue", 3600, 0.5))
    page.mouse.down()
    page.mouse.move(*point(page, "queue", 10_800, 0.5), steps=4)
    page.mouse.up()
    expect(page).to_have_url(re.compile("start="))
    window = [float(option(page, "start")), float(option(page, "end"))]
    assert window == pytest.approx([3600, 10_800], abs=90)
    drawn(page)
    assert page.evaluate(RANGES) == [window] * len(whole)
    page.reload()
    drawn(page)
    assert page.evaluate(RANGES) == [window] * len(whole)
    open_section(page, "Power")
    drawn(page)
    assert page.evaluate(RANGES)[0] == window
    page.go_back()
    drawn(page)
    page.get_by_role("button", name="Whole run").press("Enter")
    drawn(page)
    assert page.evaluate(RANGES) == whole
    page.mouse.click(*point(page, "gantt", 1800, 0.5 / 8))
    panel = page.get_by_role("complementary", name="Selected job")
    expect(panel.get_by_role("heading", level=2)).to_contain_text("Job 1 ")
    assert option(page, "job") == "1"
    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()


def test_a_click_on_a_crowded_schedules_image_finds_the_job(page, tmp_path):
    """1,100 short jobs come first. Then job 9999 has the one node from 4,000 s to 8,000 s."""
    jobs = [*((n, n, 1) for n in range(1, 1101)), (9999, 4000, 4000)]
    rows = [f"{job} {submit} -1 {run} 1 -1 -1 1" + " -1" * 10 for job, submit, run in jobs]
    log = tmp_path / "crowded.swf"
    log.write_text("\n".join(["; MaxProcs: 1", *rows, ""]))
    page.locator("input[type=file]").first.set_input_files(log)
    page.get_by_role("link", name="Set up a run").click()
    page.get_by_role("button", name="Run", exact=True).click()
    drawn(page)
    expect(page.get_by_text("Too many bars")).to_be_visible()
    page.mouse.click(*point(page, "gantt", 6000, 0.5))
    expect(page.locator("#job-panel h2")).to_contain_text("Job 9999")


def test_the_table_sorts_filters_and_pages_by_keyboard(page):
    open_example(page, "gpus")
    open_section(page, "Jobs")
    rows = page.locator("#job-table tbody th")
    page.get_by_role("button", name="Next").press("Enter")
    expect(rows).to_have_text([str(n) for n in range(21, 29)])
    page.get_by_label("Filter jobs").fill("PRETRAIN")
    expect(rows).to_have_text(["1", "10", "20"])
    page.get_by_role("button", name="Submitted").press("Enter")
    expect(rows).to_have_text(["20", "10", "1"])
    page.locator("#job-table").get_by_role("button", name="10", exact=True).press("Enter")
    expect(page.locator("#job-panel")).to_be_focused()


@pytest.mark.parametrize(("slug", "scheme", "width"), [("phases", "light", 1280), ("gpus", "dark", 400)])
def test_the_page_is_accessible_and_fits_the_screen(page, slug, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    open_example(page, slug)
    open_section(page, "Jobs")
    page.locator("#job-table .job-link").first.click()
    for title in page.locator("[data-section]").all_inner_texts():
        open_section(page, title)
        drawn(page, "#job-panel h2")
        assert faults(page) == [], title


def test_the_overview_has_its_figures_and_the_schedule_on_one_screen(page):
    page.set_viewport_size({"width": 1280, "height": 800})
    open_example(page, "gpus")
    for part in (".headlines", "[data-figure=gantt]"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("width", [1280, 400])
def test_the_panel_lies_beside_or_under_the_schedule_and_never_on_it(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    open_example(page, "leases")
    page.mouse.click(*point(page, "gantt", 1800, 0.5 / 8))
    for title in ("Overview", "Schedule"):
        drawn(page, "#job-panel h2")
        open_section(page, title)
        drawn(page, "#job-panel h2")
        one, other = (page.locator(part).bounding_box() for part in ("#job-panel", "#gantt .nsewdrag"))
        assert any(
            one[at] + one[size] <= other[at] or other[at] + other[size] <= one[at]
            for at, size in (("x", "width"), ("y", "height"))
        )


def test_a_double_click_on_a_job_zooms_out_and_selects_nothing(page):
    open_example(page, "leases")
    page.goto(f"{page.url.partition('?')[0]}?start=600&end=3000")
    drawn(page)
    page.mouse.dblclick(*point(page, "gantt", 1800, 0.5 / 8))
    expect(page).not_to_have_url(re.compile("start="))
    drawn(page)
    page.wait_for_timeout(600)  # A single click would have counted by now.
    assert "job=" not in page.url
