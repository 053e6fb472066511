import re

from playwright.sync_api import expect

from scheduler.examples import EXAMPLES
from tests.browser.test_accessibility import faults
from tests.charts.test_in_the_browser import open_section
from tests.telemetry.logs import synthetic


def test_a_log_is_uploaded_read_and_calibrated(page):
    page.get_by_role("link", name="Telemetry").click()
    file = {"name": "night.csv", "mimeType": "text/csv", "buffer": synthetic().encode()}
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_role("link", name="Open the charts").click()
    expect(page.locator("#gpu-title")).to_contain_text("measured")
    expect(page.locator(".js-plotly-plot")).to_have_count(4)
    assert faults(page) == []

    page.get_by_role("link", name="Calibrate").click()
    expect(page.locator(".headlines .figure").nth(1)).to_have_text("320 W")
    expect(page.locator("[data-figure=fit_temp]")).to_contain_text("Held out")
    assert faults(page) == []
    page.get_by_role("button", name="Save GPU type").click()
    expect(page.get_by_role("row", name=re.compile("Trial X1"))).to_contain_text("60 to 320 W")


def test_a_gpu_is_picked_the_metrics_exported_and_the_events_filtered(page):
    page.get_by_role("button", name=f"Run {EXAMPLES['gpus'].title}").click()
    open_section(page, "GPUs")
    page.get_by_label("Lines of which node").select_option(index=2)
    page.get_by_label("Lines of which GPU").select_option("1")
    expect(page.locator("[data-figure=gpu_util]")).to_contain_text(re.compile(r"Utilisation of \S+ gpu1"))

    interval = page.get_by_label("Export the time shown")
    interval.fill("soon")
    interval.press("Enter")
    expect(page.locator("#gpu-export-error")).to_contain_text("not a length of time")
    interval.fill("10m")
    with page.expect_download() as download:
        interval.press("Enter")
    assert download.value.path().read_text().startswith("node,gpu_timestamp,gpu0_fan")

    open_section(page, "Jobs")
    page.get_by_text("Event log").click()
    page.get_by_role("button", name="JOBEND").click()
    page.get_by_label("Events of a job").fill("3")
    expect(page.locator("#event-rows tbody code")).to_have_text(["JOBEND"])
    assert faults(page, "#event-log") == []
