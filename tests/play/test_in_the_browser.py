from playwright.sync_api import expect


def test_from_the_home_page_to_a_backfilled_job_and_on_to_the_end(page):
    page.get_by_role("button", name="Play Backfilling").click()
    easy, fcfs = page.locator(".side").nth(0), page.locator(".side").nth(1)
    expect(easy).to_contain_text("mesh arrives and starts now.")
    page.get_by_role("button", name="Next").dblclick()
    expect(easy).to_contain_text("plot arrives and starts now: it ends before solve's reservation")
    expect(fcfs).to_contain_text("plot arrives and waits")
    page.wait_for_url("**at=600")
    page.reload()
    expect(page.locator("#clock")).to_have_text("10 min")
    page.keyboard.press("ArrowLeft")
    expect(easy.locator(".queue")).to_contain_text("Reserved: starts at 1 h")
    page.get_by_label("Speed").select_option("Fast")
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.locator("#clock")).to_have_text("2 h 40 min")
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    page.get_by_role("link", name="Results").click()
    page.get_by_role("link", name="Play", exact=True).click()
    expect(page.locator(".side")).to_have_count(1)
