from playwright.sync_api import expect

from tests.history.logs import CONF, LOG


def test_from_the_dropped_log_to_the_waiting_account_s_jobs_in_three_clicks(page):
    page.goto("/upload")
    files = {"jobs.txt": LOG, "slurm.conf": CONF}
    page.locator("[type=file]").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in files.items()]
    )
    page.get_by_role("link", name="Jobs of the account biology waited 2 h").click()
    page.locator("#groups").get_by_role("link", name="biology").click()
    expect(page.locator("#job-table .job-link")).to_have_text(["2", "5", "3", "7"])
    page.locator("#job-table").get_by_role("button", name="3", exact=True).click()
    expect(page.locator("#job-panel")).to_contain_text("The log says failed")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Usage").click()
    expect(page.locator("#outcomes tbody th")).to_have_text(["Completed", "Failed", "Cancelled"])
    page.get_by_role("radio", name="Core-hours").check()
    expect(page.locator("[data-figure=by_arrival]")).to_contain_text("Core-hours, by arrival")
