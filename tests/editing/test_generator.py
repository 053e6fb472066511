import math
from itertools import count
from statistics import mean, median

import pytest

from scheduler.editing.generator import Recipe, generate
from scheduler.model.errors import InputError


def made(**figures):
    return generate(Recipe(**figures), map(str, count(1)))


def test_a_seed_gives_the_same_jobs_and_one_figure_changes_one_thing():
    assert made(seed=7) == made(seed=7) != made(seed=8)
    assert [(j.submit_s, j.run_s) for j in made(gpu_jobs=50)] == [(j.submit_s, j.run_s) for j in made()]


def test_the_jobs_follow_the_recipe():
    jobs = made(jobs=10_000, an_hour=20, cycle=80, widest=10, median_s=600, reservations=10, gpu_jobs=25)

    def share(test):
        return mean(bool(test(job)) for job in jobs)

    assert jobs[-1].submit_s == pytest.approx(500 * 3600, rel=0.04)
    # The integral of 1 + 0.8 cos over the busy half of the day.
    assert share(lambda j: 8 <= j.submit_s / 3600 % 24 < 20) == pytest.approx(0.5 + 0.8 / math.pi, abs=0.02)
    assert median(job.run_s for job in jobs) == pytest.approx(600, rel=0.05)
    assert share(lambda j: 200 <= j.run_s <= 1800) == pytest.approx(0.683, abs=0.02)
    assert mean(job.limit_s / job.run_s for job in jobs) == pytest.approx(2, abs=0.03)
    assert share(lambda j: j.gpus) == pytest.approx(0.25, abs=0.02)
    assert share(lambda j: j.start_s) == pytest.approx(0.1, abs=0.02)
    assert {job.cores for job in jobs} == {1, 2, 4, 8}
    assert all(3600 <= job.start_s - job.submit_s <= 8 * 3600 for job in jobs if job.start_s)


def test_too_many_jobs_are_refused():
    with pytest.raises(InputError, match="100,000"):
        Recipe(jobs=100_001)
