from playwright.sync_api import expect

from tests.dashboard_actions import SITE, THREE_JOBS

DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def expect_three_charts(page):
    for index in range(3):
        chart = page.locator(".js-plotly-plot").nth(index)
        expect(chart.locator(".trace").first).to_be_attached(timeout=30_000)


def test_upload_run_explore_and_share(page, new_page):
    page.evaluate(DROP, {"three.swf": THREE_JOBS, "lab.json": SITE})
    expect(page.get_by_text("2 items added")).to_be_visible(timeout=30_000)
    page.get_by_role("link", name="Set up a run").click()
    page.get_by_label("Name (optional)").fill("Three jobs in the lab")
    page.get_by_role("button", name="Run", exact=True).click()
    expect_three_charts(page)
    expect(page.locator(".summary-line")).to_contain_text("three on Lab")

    page.get_by_role("button", name="Share").click()
    link = page.get_by_label("Share link").input_value()
    expect(page.get_by_text("works only on this computer")).to_be_visible()
    colleague = new_page()
    colleague.goto(link)
    expect(colleague.get_by_role("heading", level=1)).to_have_text("Three jobs in the lab")
    expect_three_charts(colleague)
    assert colleague.request.get(page.url).status == 403

    page.get_by_role("button", name="Revoke the link").click()
    expect(page.get_by_text("only you can see it")).to_be_visible()
    assert colleague.request.get(link).status == 404
