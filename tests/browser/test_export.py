import csv
import json
import re

import pytest
from lxml import etree
from playwright.sync_api import expect


def export(page, chart):
    page.locator(f"[data-figure={chart}] + .save-chart button").click()
    expect(page.get_by_role("dialog").get_by_role("status")).to_contain_text(" mm.")
    return page.get_by_role("dialog")


def saved(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path().read_bytes()


def test_a_gantt_chart_that_is_an_image_on_the_screen_is_saved_as_vectors_in_grey_with_its_data(page):
    page.emulate_media(color_scheme="dark")
    jobs = [
        {"id": str(n), "submit_s": 10 * n, "run_s": 10, "tasks": [{}], "user": "=1+1"} for n in range(600)
    ]
    site = {"children": [{"type": "node", "count": 1, "processors": [{"cores": 1}]}]}
    text = json.dumps({"rackcast": 1, "workload": {"jobs": jobs, "site": site}})
    page.goto("/upload")
    page.locator("[type=file]").set_input_files(
        {"name": "jobs.json", "mimeType": "text/plain", "buffer": text.encode()}
    )
    page.get_by_role("link", name="Set up a run").click()
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("[data-figure=gantt] image")).to_be_attached()
    dialog = export(page, "gantt")
    dialog.get_by_label("Width").fill("85")
    dialog.get_by_label("Font size").fill("7")
    dialog.get_by_label("Greyscale").check()
    expect(dialog.get_by_role("status")).to_contain_text(re.compile(r"^85 × .* all vector"))
    data = saved(page, "Save SVG")
    svg = etree.fromstring(data)
    assert (svg.get("width"), svg.findall(".//{*}image")) == ("85mm", [])
    assert len(svg.findall(".//{*}g[@class='point']")) >= 600
    assert all(len(set(parts)) == 1 for parts in re.findall(rb"rgb\((\d+), ?(\d+), ?(\d+)", data))
    tick = svg.find(".//{*}g[@class='xtick']/{*}text").get("style")
    points_a_pixel = 85 / 25.4 * 72 / float(svg.get("viewBox").split()[2])
    assert float(re.search(r"font-size: (\d+)px", tick)[1]) * points_a_pixel == pytest.approx(7, abs=0.05)
    rows = list(csv.DictReader(saved(page, "Save data as CSV").decode().splitlines()))
    assert sorted((int(row["job"]), float(row["start_s"]), float(row["end_s"])) for row in rows) == [
        (n, 10 * n, 10 * n + 10) for n in range(600)
    ]
    assert saved(page, "Save PNG")[16:20] == round(85 / 25.4 * 300).to_bytes(4)
    dialog.get_by_label("Font size").fill("30")
    dialog.get_by_label("Font size").blur()
    expect(dialog.get_by_role("status")).to_have_text("The font is too large for this width.")
    expect(dialog.get_by_role("button", name="Save SVG")).to_be_disabled()


def test_power_on_a_log_axis_keeps_its_units_and_a_gantt_chart_has_none(page):
    page.get_by_role("button", name="Run A workflow").click()
    expect(export(page, "gantt").get_by_role("option", name="Vertical")).to_be_disabled()
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Power", exact=True).click()
    export(page, "power").get_by_label("Log axis").select_option("Vertical")
    ticks = etree.fromstring(saved(page, "Save SVG")).findall(".//{*}g[@class='ytick']/{*}text")
    heights = {tick.text: float(re.findall(r"[\d.]+", tick.get("transform"))[1]) for tick in ticks}
    # Each doubling is as tall as any other.
    assert heights["500 W"] - heights["1 kW"] == pytest.approx(heights["1 kW"] - heights["2 kW"], abs=0.1)
