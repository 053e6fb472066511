"""Twenty people browse results on a real `rackcast serve` while its worker is kept busy."""

import random
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple
from urllib.parse import urljoin

import requests

from benchmarks.bench import Bench
from scheduler.examples import EXAMPLES
from tests.processes import Server
from tests.visitor import Visitor

PEOPLE = 20
SECONDS = 30
PAUSE_S = (1, 3)  # Between two of a person's clicks.
QUEUED = 100  # More runs than end in that time.


class Answer(NamedTuple):
    seconds: float
    ok: bool


class Shown(NamedTuple):
    address: str
    figures: list[str]
    extent: tuple[float, ...]


def _shown(owner: Visitor, run: str) -> Shown:
    page = owner.get(f"runs/{owner.ended(run)['id']}/")
    [extent] = re.findall(r'data-start="(.+?)" data-end="(.+?)"', page.text)
    sections = re.findall(r'data-section="(\w+)"', page.text)
    texts = "".join(owner.get(f"{page.url}?section={section}").text for section in sections)
    figures = dict.fromkeys(re.findall(r'data-figure="(\w+)"', texts))
    return Shown(page.url, list(figures), tuple(map(float, extent)))


def _clicks(result: Shown, chance: random.Random) -> list[list[str]]:
    """The requests of each click: open the page with all its charts, narrow the Gantt chart, list jobs.

    Width, window and page are drawn anew each time, so that no answer can be a remembered one.
    """
    address, width = result.address, chance.randrange(900, 1300)
    figures = [f"{address}figures/{name}?width={width}" for name in result.figures]
    start, end = sorted(chance.uniform(*result.extent) for _ in range(2))
    table = f"{address}table?page={chance.randrange(1, 1000)}&sort={chance.choice(['submit_s', '-wait_s'])}"
    return [[address, *figures], [f"{figures[0]}&start={start}&end={end}"], [table], [urljoin(address, "..")]]


def _browse(owner: Visitor, results: list[Shown], person: int) -> list[Answer]:
    chance, end = random.Random(person), time.monotonic() + SECONDS
    answers: list[Answer] = []
    with requests.Session() as session:
        session.trust_env = False
        session.cookies.update(owner.session.cookies)
        while True:
            for click in _clicks(chance.choice(results), chance):
                time.sleep(chance.uniform(*PAUSE_S))
                for address in click:
                    if (start := time.monotonic()) > end:
                        return answers
                    try:
                        ok = session.get(address, timeout=SECONDS).status_code == 200
                    except requests.RequestException:
                        ok = False
                    answers.append(Answer(time.monotonic() - start, ok))


def twenty_people(bench: Bench) -> None:
    with Server(Path(tempfile.mkdtemp(dir=bench.folder))) as server:
        owner = Visitor(server)
        log = owner.store({bench.log.name: bench.log.read_bytes()})[0]
        runs = [owner.submit(f"/examples/{slug}/run").url.split("/")[-2] for slug in EXAMPLES]
        runs.append(owner.start(log["id"], None))
        results = [_shown(owner, run) for run in runs]
        loads = [1 + step / 1000 for step in range(1, QUEUED + 1)]
        sweep = owner.api("sweeps", "POST", json={"workload": log["id"], "axes": {"load": loads}})
        with ThreadPoolExecutor(PEOPLE) as crowd:
            visits = crowd.map(lambda person: _browse(owner, results, person), range(PEOPLE))
            answers = [answer for visit in visits for answer in visit]
        sweep = owner.api(f"sweeps/{sweep['id']}")
    times = [answer.seconds * 1000 for answer in answers]
    bench.report(f"Runs of {bench.log.name} that ended meanwhile, of {QUEUED}", sweep["runs_done"], "runs")
    errors = sum(not answer.ok for answer in answers) + sweep["runs_failed"]
    bench.report(f"{PEOPLE} people for {SECONDS} s, {len(answers):,} requests: errors", errors, "", 0)
    bench.report("Response, median", median(times), "ms")
    bench.report("Response, 95th percentile", quantiles(times, n=20)[-1], "ms", 500)
