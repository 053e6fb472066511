"""A sweep, in Chromium, against a real `rackcast serve` with its one worker. Times are wall-clock."""

from itertools import count

from benchmarks.bench import Bench
from benchmarks.pages import browsing, drawn
from scheduler.examples import EXAMPLES


def hundred_runs(bench: Bench) -> None:
    with browsing(bench) as page:
        rounds = count(1)  # Other loads each time, so that no run is reused.

        def fill() -> None:
            page.goto("/studies/new")
            first = 1 + next(rounds) / 1000
            page.get_by_label("Cluster size").fill("6 to 15")
            page.get_by_label("Load").fill(f"{first:.3f} to {first + 0.9:.3f} by 0.1")

        def start() -> None:
            page.get_by_role("button", name="Start the sweep").click()
            page.get_by_role("heading", name="100 options").wait_for()

        for example in EXAMPLES.values():
            page.goto("/")
            page.get_by_role("button", name=f"Run {example.title}").click()
            drawn(page)
            bench.report(f"A sweep of 100 runs: {example.title}", bench.seconds(start, fill), "s", 30)
