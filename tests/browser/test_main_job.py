from playwright.sync_api import expect

from scheduler.examples import EXAMPLES
from tests.charts.test_in_the_browser import open_section

DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def expect_three_charts(page):
    for title, name in [("Overview", "gantt"), ("Power", "power"), ("GPUs", "gpu_map")]:
        open_section(page, title)
        chart = page.locator(f"[data-figure={name}]")
        expect(chart).to_have_attribute("aria-busy", "false")
        expect(chart.locator(".plot :is(path, image), .overplot :is(path, image)").first).to_be_attached()


def test_upload_run_explore_and_share(page, new_page):
    page.evaluate(DROP, {file.name: file.data.decode() for file in EXAMPLES["gpus"].sources()})
    expect(page.get_by_text("2 items added")).to_be_visible()
    page.get_by_role("link", name="Set up a run").click()
    page.get_by_label("Name (optional)").fill("Our GPUs")
    page.get_by_role("button", name="Run", exact=True).click()
    expect_three_charts(page)

    page.get_by_role("button", name="Share", exact=True).click()
    page.get_by_role("button", name="Make a link").click()
    link = page.get_by_label("Share link").input_value()
    expect(page.get_by_text("works only on this computer")).to_be_visible()
    colleague = new_page()
    colleague.goto(link)
    expect(colleague.get_by_role("heading", level=1)).to_have_text("Our GPUs")
    expect_three_charts(colleague)
    assert colleague.request.get(page.url).status == 403

    colleague.goto("about:blank")  # Its other charts may still be loading.
    page.get_by_role("button", name="Revoke the link").click()
    expect(page.get_by_text("There is no link")).to_be_visible()
    assert colleague.request.get(link).status == 404
