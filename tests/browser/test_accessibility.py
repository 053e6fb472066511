from axe_playwright_python.sync_playwright import Axe

from scheduler.examples import EXAMPLES

# The rules whose outcome can change with the colours, or with what a narrow page hides or scrolls.
HANG_ON_THE_LOOK = [
    "color-contrast",
    "link-in-text-block",
    "scrollable-region-focusable",
    "button-name",
    "link-name",
]


def faults(page, part="html", **options):
    found = [
        f"{violation['id']}: {node['html'][:120]}"
        for violation in Axe()
        .run(page, part, {"resultTypes": ["violations"], **options})
        .response["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
    return found + ["it scrolls sideways"] * page.evaluate(
        "document.documentElement.scrollWidth > innerWidth"
    )


def faults_in_both_looks(page, part="html"):
    page.emulate_media(color_scheme="light")
    page.set_viewport_size({"width": 1280, "height": 900})
    found = faults(page, part)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 400, "height": 900})
    return found + faults(page, part, runOnly=HANG_ON_THE_LOOK)


def test_axe_finds_nothing_serious_and_no_page_is_too_wide(page):
    page.get_by_role("button", name=f"Run {next(iter(EXAMPLES.values())).title}").click()
    item = page.locator(".summary-line a").first.get_attribute("href").partition("?")[0]
    found = {}
    for address in ["/", "/runs/", "/runs/new", "/workloads/", "/upload", item, f"{item}history"]:
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        found[address] = faults_in_both_looks(page)
    assert {place: problems for place, problems in found.items() if problems} == {}
