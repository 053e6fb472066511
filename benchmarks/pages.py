"""Pages, in Chromium, against a real `rackcast serve` with its worker. Times are wall-clock."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks import inputs
from benchmarks.bench import Bench
from scheduler.examples import EXAMPLES
from tests.processes import Server, program

DRAWN = """() => document.querySelector(".js-plotly-plot, #job-table table")
    && !document.querySelector("[aria-busy=true]")"""
# From the next press of the mouse until its effect is painted, by the browser's own clock.
REACTION = """() => {
    self.reaction = 0;
    addEventListener("pointerup", async ({ timeStamp }) => {
        const before = location.href;
        const busy = () => [...document.querySelectorAll("[aria-busy=true]")]
            .map((part) => part.getBoundingClientRect())
            .some((box) => box.bottom > 0 && box.top < innerHeight);
        do await new Promise(requestAnimationFrame);
        while (location.href === before || busy());
        setTimeout(() => (self.reaction = performance.now() - timeStamp));
    }, { once: true, capture: true });
}"""
DATA_BYTES = """() => performance.getEntries().filter((entry) => !entry.name.includes("/static/"))
    .reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)"""
ZOOMS = 15  # Halvings, from a million jobs down to single bars.


@contextmanager
def browsing(bench: Bench) -> Iterator[Page]:
    """A new server and a new browser with an empty cache, signed in and on the home page."""
    with Server(Path(tempfile.mkdtemp(dir=bench.folder))) as server, _browser(server) as page:
        yield page


@contextmanager
def _browser(server: Server) -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program(
                "chromium", "chromium-browser", "google-chrome", "chromium-headless-shell"
            )
        )
        page = browser.new_page(base_url=server.url, viewport={"width": 1280, "height": 900})
        page.set_default_timeout(300_000)
        page.goto(server.sign_in_url, wait_until="networkidle")
        yield page


def drawn(page: Page) -> None:
    page.wait_for_function(DRAWN)


def fetch(page: Page, figure: str, widths: Iterator[int]) -> None:
    """At a new width each time, so that nothing comes from a cache."""
    assert page.request.get(f"{page.url}figures/{figure}?width={next(widths)}").ok


def upload(page: Page, path: Path) -> None:
    page.goto("/")
    page.locator("input[type=file]").set_input_files(path)


def run(page: Page, path: Path) -> None:
    upload(page, path)
    page.locator(".findings").or_(page.get_by_role("heading", name="Import report")).wait_for()
    page.get_by_role("link", name="Set up a run").click()
    page.get_by_role("button", name="Run", exact=True).click()
    drawn(page)


def time_page(
    bench: Bench,
    page: Page,
    what: str,
    open_it: Callable[[], object],
    repeat: int,
    most: float = 2,
    before: Callable[[], object] = list,
) -> None:
    """Until the overview stands, with its Gantt chart drawn."""
    times = []
    for _ in range(repeat):
        before()
        page.goto("/", wait_until="networkidle")
        start = time.perf_counter()
        open_it()
        drawn(page)
        times.append(time.perf_counter() - start)
    bench.report(what, median(times), "s", most)


def results(bench: Bench) -> None:
    with browsing(bench) as page:
        buttons = {slug: page.get_by_role("button", name=f"Run {e.title}") for slug, e in EXAMPLES.items()}
        time_page(bench, page, "Run to charts, a browser's first", buttons["leases"].click, 1)
        for slug, button in buttons.items():
            time_page(bench, page, f"Run to charts, {slug}", button.click, bench.repeat)
        run(page, bench.log)
        time_page(bench, page, f"{bench.log.name}, its page", partial(page.goto, page.url), bench.repeat)
        run(page, inputs.gpu_cluster(bench.folder / "gpus.json"))
        for name in ("gpu_map", "gpu_util", "gpu_power", "gpu_temp"):
            seconds = bench.seconds(partial(fetch, page, name, count(1100)))
            bench.report(f"30,000 jobs on 1,000 GPUs: {name}, from the server", seconds, "s", 1)


def large_result(bench: Bench) -> None:
    with Server(Path(tempfile.mkdtemp(dir=bench.folder))) as server, _browser(server) as page:
        run(page, inputs.log(bench.folder / "million.swf", 1_000_000, 100))
        explore(bench, server, page)


def explore(bench: Bench, server: Server, page: Page) -> None:
    """The result page that is open."""

    def restart() -> None:
        server.__exit__()
        server.__enter__()

    open_it = partial(page.goto, page.url, wait_until="commit")
    time_page(bench, page, "First charts, from a restarted server", open_it, bench.repeat, 1.5, restart)
    time_page(
        bench, page, "First charts, once it is loaded", open_it, bench.repeat, 1.5, lambda: _resize(page)
    )
    bench.report("Data for the overview", page.evaluate(DATA_BYTES) / 1e6, "MB", 1)

    def clicks(what: str, presses: list[Callable[[], object]], most: int = 300) -> None:
        times = [_reaction(page, press) for press in presses]
        bench.report(f"{what}, slowest of {len(times)} (median {median(times):.0f})", max(times), "ms", most)

    gantt = page.locator("[data-figure=gantt]")
    clicks(
        "A job click, with the 220 ms in which it may become a double click",
        [partial(gantt.click, delay=80, position={"x": 150 + 90 * n, "y": 90 + 20 * n}) for n in range(7)],
        most=300,
    )
    page.keyboard.press("Escape")
    page.goto(page.url.partition("?")[0] + "?section=schedule")
    clicks("A zoom", [page.get_by_role("button", name="Zoom in").click] * ZOOMS)
    page.goto(page.url.partition("?")[0] + "?section=jobs")
    buttons = ("page-next", "page-last", "sort-wait_s", "page-next", "sort-user", "sort-job_id", "page-last")
    clicks("A table page or sort", [page.locator(f"#{button}").click for button in buttons])
    bench.report("The server's memory", psutil.Process(server.process.pid).memory_info().rss / 2**30, "GB")


def _resize(page: Page) -> None:
    """So that no drawing comes from a cache."""
    assert page.viewport_size
    page.goto("/")
    page.set_viewport_size({"width": page.viewport_size["width"] + 2, "height": 900})


def _reaction(page: Page, press: Callable[[], object]) -> float:
    drawn(page)
    page.wait_for_timeout(400)  # Or Plotly takes two clicks for a double click.
    page.evaluate(REACTION)
    press()
    return float(page.wait_for_function("() => reaction", polling=100, timeout=15_000).json_value())
