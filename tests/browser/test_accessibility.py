import pytest
from axe_playwright_python.sync_playwright import Axe

from scheduler.examples import EXAMPLES


def faults(page, part="html"):
    found = [
        f"{violation['id']}: {node['html'][:120]}"
        for violation in Axe().run(page, part, {"resultTypes": ["violations"]}).response["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
    return found + ["it scrolls sideways"] * page.evaluate(
        "document.documentElement.scrollWidth > innerWidth"
    )


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 400)])
def test_axe_finds_nothing_serious_and_no_page_is_too_wide(new_page, server, scheme, width):
    page = new_page(color_scheme=scheme, viewport={"width": width, "height": 900})
    page.goto(server.sign_in_url)
    page.get_by_role("button", name=f"Run {next(iter(EXAMPLES.values())).title}").click()
    page.get_by_role("button", name="Share").click()
    page.get_by_label("Share link").wait_for()
    found = {"the share dialog": faults(page, "#share")}
    item = page.locator(".summary-line a").first.get_attribute("href").partition("?")[0]
    for address in ["/", "/runs/", "/runs/new", "/workloads/", "/upload", item, f"{item}history"]:
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        found[address] = faults(page)
    assert {place: problems for place, problems in found.items() if problems} == {}
