from playwright.sync_api import expect

from tests.browser.test_own_cluster import choose
from tests.docs.pages import tutorial_files


def test_the_tutorial_can_be_followed(page):
    def press(name):
        page.locator("a, button").filter(has_text=name).locator("visible=true").first.click()

    page.goto("/upload")
    choose(page, tutorial_files())
    press("Set up a run")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator(".headlines div", has_text="Mean wait")).to_contain_text("25 min")
    expect(page.locator(".headlines div", has_text="Energy").first).to_contain_text("1.87 kWh")
    first = page.url

    press("Run again with…")
    page.get_by_label("Policy", exact=True).select_option(label="First come, first served")
    page.get_by_role("button", name="Run", exact=True).click()
    press("Compare with the original")
    expect(page.get_by_text("mean wait rises from 25 min to 42 min 30 s")).to_be_visible()

    page.goto(first)
    press("Sweep…")
    press("Find the smallest size")
    page.get_by_label("95% of jobs start within").fill("10m")
    press("Search")
    expect(page.get_by_text("8 nodes will do")).to_be_visible()

    page.goto(first)
    page.get_by_role("link", name="jobs", exact=True).click()
    press("Edit")
    page.locator("#preview").get_by_role("combobox", name="Policy").select_option(label="EASY backfilling")
    page.get_by_role("option", name="Job archive").click()
    page.get_by_label("Limit", exact=True).fill("20m")
    page.keyboard.press("Enter")
    expect(page.get_by_text("12 min 30 s").first).to_be_visible()
