"""Synthetic jobs. The same recipe and seed give the same jobs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from statistics import NormalDist

from scheduler.model.limits import within
from scheduler.model.workload import Job, Tasks

MAX_JOBS = 100_000
DAY_S, PEAK_S = 86_400, 14 * 3600
_BOUNDS = {
    "jobs": (1, MAX_JOBS),
    "seed": (0, 2**32),
    "an_hour": (0.001, 1e6),
    "cycle": (0, 100),
    "widest": (1, 1e6),
    "median_s": (1, 1e7),
    "spread": (1, 10),
    "overestimate": (1, 100),
    "reservations": (0, 100),
    "gpu_jobs": (0, 100),
    "users": (1, 10_000),
}


@dataclass(frozen=True)
class Recipe:
    jobs: int = 100
    seed: int = 1
    an_hour: float = 12  # Arrivals, averaged over a day.
    cycle: float = 50  # Percent by which the rate rises above that at 14:00, and falls below it at 02:00.
    widest: int = 64  # Each power of two up to this many tasks is as likely as any other.
    median_s: float = 1800
    spread: float = 3  # Run times are log-normal: about two in three lie within this factor of the median.
    overestimate: float = 3  # A limit is the run time times a factor from 1 to this, evenly spread.
    reservations: float = 0  # Percent of the jobs. Each starts one to eight hours after it arrives.
    gpu_jobs: float = 0  # Percent of the jobs. Each has 1, 2 or 4 tasks with one GPU each.
    users: int = 5

    def __post_init__(self) -> None:
        for name, bounds in _BOUNDS.items():
            within(name, getattr(self, name), *bounds)


def generate(recipe: Recipe, ids: Iterator[str]) -> list[Job]:
    # Only random() is promised to give the same numbers in every version of Python. Arrivals have their
    # own stream and each job takes a fixed number of draws, so changing one figure leaves the rest alone.
    arrivals, draw = _arrivals(recipe, Random(2 * recipe.seed).random), Random(2 * recipe.seed + 1).random
    widths = [(Tasks(count=2**power),) for power in range(recipe.widest.bit_length())]
    on_gpus = [(Tasks(count=count, gpus=1),) for count in (1, 2, 4) if count <= recipe.widest]
    normal, jobs = NormalDist().inv_cdf, []
    for _ in range(recipe.jobs):
        size, length, error, reserved, notice, gpu, user = (draw() for _ in range(7))
        submit_s = round(next(arrivals))
        run_s = max(1, round(min(1e8, recipe.median_s * recipe.spread ** normal(max(length, 1e-12)))))
        shapes = on_gpus if 100 * gpu < recipe.gpu_jobs else widths
        start_s = 900 * math.ceil((submit_s + 3600 + notice * 6.75 * 3600) / 900)
        jobs.append(
            Job(
                next(ids),
                submit_s,
                shapes[int(size * len(shapes))],
                run_s,
                math.ceil(run_s * (1 + error * (recipe.overestimate - 1))),
                user=f"team-{int(user * recipe.users) + 1}",
                start_s=start_s if 100 * reserved < recipe.reservations else None,
            )
        )
    return jobs


def _arrivals(recipe: Recipe, draw: Callable[[], float]) -> Iterator[float]:
    """A Poisson process at the peak rate, thinned to follow the day."""
    swing, time_s = recipe.cycle / 100, 0.0
    while True:
        time_s -= math.log(1 - draw()) * 3600 / (recipe.an_hour * (1 + swing))
        if draw() * (1 + swing) < 1 + swing * math.cos(2 * math.pi * (time_s - PEAK_S) / DAY_S):
            yield time_s
