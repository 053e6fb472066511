"""The workload editor, in Chromium. Times are wall-clock."""

from statistics import median

from playwright.sync_api import Page

from benchmarks import inputs
from benchmarks.bench import Bench
from benchmarks.pages import browsing, upload

CALM = """() => document.querySelector(".bar") && !document.querySelector("[aria-busy=true]")"""
# From a key press until the new step is drawn and painted, by the browser's own clock.
NUDGE = """async () => {
    const start = performance.now();
    const changed = new Promise((done) => document.addEventListener("draft:state", done, { once: true }));
    document.getElementById("lanes").dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
    await changed;
    do await new Promise(requestAnimationFrame);
    while (document.querySelector("[aria-busy=true]"));
    return performance.now() - start;
}"""


def editor(bench: Bench) -> None:
    with browsing(bench) as page:
        _open(bench, page, 1000)
        page.locator("#preview-figure.js-plotly-plot").wait_for()
        bench.report("1,000 jobs: an edit, until the preview is redrawn", _nudge(bench, page), "ms", 300)
        page.get_by_role("button", name="Fit").click()
        page.wait_for_function(CALM)
        bench.report("The same with all of them in view", _nudge(bench, page), "ms")
        assert page.locator("#preview-figure").is_visible(), page.locator("#preview-note").inner_text()
        seconds = _open(bench, page, 100_000)
        bench.report("100,000 jobs: Edit, until the timeline is drawn", seconds, "s", 2)
        bench.report("100,000 jobs: an edit, until the timeline is redrawn", _nudge(bench, page), "ms", 500)


def _open(bench: Bench, page: Page, jobs: int) -> float:
    """The first time, when the server has not loaded the workload yet."""
    upload(page, inputs.log(bench.folder / f"log-{jobs}.swf", jobs, cores=100))
    page.get_by_role("link", name="Set up a run").wait_for()
    page.goto("/workloads/")

    def click() -> None:
        page.get_by_role("button", name=f"Edit log-{jobs}", exact=True).click()
        page.wait_for_function(CALM)

    return Bench(bench.folder, 1, bench.given).seconds(click)


def _nudge(bench: Bench, page: Page) -> float:
    page.locator("#lanes").press("ArrowDown")
    page.wait_for_function(CALM)
    return float(median(page.evaluate(NUDGE) for _ in range(3 * bench.repeat)))
