"""Pages, in Chromium, against a real `rackcast serve` with its worker. Times are wall-clock."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

from benchmarks import inputs
from benchmarks.bench import Bench
from scheduler.examples import EXAMPLES
from tests.processes import Server, program

DRAWN = """() => document.querySelector("[data-figure=gantt].js-plotly-plot")
    && !document.querySelector("[aria-busy=true]")"""
USABLE = """() => ["[data-figure=gantt]", "[data-figure=power]", "#job-table"]
    .every((part) => document.querySelector(part)?.ariaBusy === "false")"""


@contextmanager
def browsing(bench: Bench) -> Iterator[Page]:
    """A new server and a new browser with an empty cache, signed in and on the home page."""
    with Server(Path(tempfile.mkdtemp(dir=bench.folder))) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium", "chromium-browser", "google-chrome")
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
    page.get_by_role("link", name="Set up a run").click()
    page.get_by_role("button", name="Run", exact=True).click()
    drawn(page)


def time_page(bench: Bench, page: Page, what: str, open_it: Callable[[], object], repeat: int) -> None:
    """Until the Gantt, the power chart and the job table are there; and until the last chart far below is."""
    times = []
    for _ in range(repeat):
        page.goto("/", wait_until="networkidle")
        start = time.perf_counter()
        open_it()
        page.wait_for_function(USABLE)
        usable = time.perf_counter() - start
        drawn(page)
        times.append((usable, time.perf_counter() - start))
    usable, whole = map(median, zip(*times, strict=True))
    bench.report(f"{what} (all charts: {whole:.2f} s)", usable, "s", 2)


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
