from playwright.sync_api import expect

from tests.charts.test_in_the_browser import open_section
from tests.runs.twin_files import archive


def run_archive(page, **options):
    page.goto("/upload")
    file = {"name": "twin.tar.gz", "mimeType": "application/gzip", "buffer": archive(**options)}
    page.locator("[type=file]").set_input_files([file])
    expect(page.locator(".findings")).to_be_visible()
    page.get_by_role("link", name="Set up a run").click()
    page.get_by_role("button", name="Run", exact=True).click()


def test_from_the_archive_to_a_verdict_to_a_changed_limit(page):
    run_archive(page)
    expect(page.locator(".fidelity")).to_contain_text(
        "Close to the log The mean wait is 2 h for a recorded 2 h"
    )
    open_section(page, "Waiting")
    expect(page.locator(".causes")).to_contain_text("QOSMaxGRESPerUser")
    for name, text in [("fair_share", "tremors"), ("account_tree", "seismology")]:
        page.locator(f"[data-figure={name}]").scroll_into_view_if_needed()
        expect(page.locator(f"[data-figure={name}]")).to_contain_text(text)
    page.get_by_role("button", name="Explain the longest wait").click()
    expect(page.locator("#job-panel")).to_contain_text("Its priority as it started")

    page.get_by_role("link", name="Run again with").click()
    page.get_by_text("Slurm: limits, shares and partitions").click()
    expect(page.get_by_label("qos:normal MaxTRESPerUser")).to_have_value("gres/gpu=2")
    page.get_by_label("qos:normal MaxTRESPerUser").fill("gres/gpu=5")
    page.get_by_label("Other partition").fill("nobody")
    page.get_by_role("button", name="Add its field").click()
    expect(page.get_by_text("Choose one from the list")).to_be_visible()
    page.get_by_label("Other partition").fill("tremors")
    page.get_by_label("Parameter", exact=True).select_option("Fairshare")
    page.get_by_role("button", name="Add its field").click()
    expect(page.get_by_label("user:tremors Fairshare")).to_be_focused()
    page.keyboard.press("Control+a")
    page.keyboard.type("4")
    page.get_by_role("button", name="Run", exact=True).click()
    # Five jobs of each user start at once, and five an hour later.
    expect(page.locator(".headlines div", has_text="Mean wait")).to_contain_text("30 min")
    expect(page.locator(".fidelity")).to_contain_text("Its twin is close to the log")
    expect(page.locator("pre.lines")).to_have_text(
        "sacctmgr modify qos where name=normal set MaxTRESPerUser=gres/gpu=5\n"
        "sacctmgr modify user where name=tremors set Fairshare=4"
    )


def test_a_twin_that_is_far_off_offers_the_missing_limit(page):
    run_archive(page, limit="")
    expect(page.locator(".fidelity")).to_contain_text("Far from the log")
    expect(page.locator(".advice").first).to_contain_text("user:folding never had more than 2 GPUs")
    page.get_by_role("button", name="Try these limits").click()
    expect(page.locator(".fidelity")).to_contain_text("Close to the log")
