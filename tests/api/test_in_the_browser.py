from playwright.sync_api import expect

from tests.browser.test_accessibility import faults


def test_make_a_token_and_try_a_call_in_the_reference(new_page, server):
    page = new_page(color_scheme="dark", viewport={"width": 400, "height": 900})
    page.goto(server.sign_in_url)
    page.get_by_role("link", name="API", exact=True).click()
    page.get_by_label("What is it for?").fill("Notebook")
    page.keyboard.press("Enter")
    secret = page.get_by_label("Your new token").input_value()
    assert faults(page) == []

    page.get_by_role("link", name="API reference").click()
    expect(page.get_by_text("List Runs")).to_be_attached()
    assert faults(page) == []
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(secret)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Close", exact=True).last.click()
    page.locator("[id$=list_runs] .opblock-summary-method").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table tbody .response-col_status")).to_have_text("200")
