import numpy as np

from scheduler.energy.ranges import between, cover


def test_a_long_running_sum_does_not_drift():
    random = np.random.default_rng(1)
    first = random.integers(0, 100_000, 200_000)
    watts = random.uniform(0, 1e6, len(first))
    totals = cover(np.append(first, 0), np.append(first + 50, 100_100), np.append(watts, 0.1), 100_101)
    assert abs(totals[-2] - 0.1) < 1e-12
    assert totals[-1] == 0


def test_a_small_sum_after_huge_ones_keeps_its_digits():
    values = np.array([1e15, 3e15, 0.1, 0.2])
    assert abs(between(values, np.array([2]), np.array([4]))[0] - 0.3) < 1e-14
