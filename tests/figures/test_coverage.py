import numpy as np
import pytest

from scheduler.figures.coverage import coverage


def covered(*rectangles):
    x0, x1, y0, y1, paint = np.array(rectangles, float).T
    return coverage([(x0, x1, y0, y1, paint.astype(int))], (4, 3, 2))


def test_rectangles_that_meet_leave_no_seam_and_no_overlap():
    assert (covered((-5, 1.7, 0, 3, 0), (1.7, 99, 0, 3, 1)).sum(axis=2) == 1).all()


def test_small_rectangles_add_up_by_area_in_the_pixel_they_lie_in():
    grid = covered((2.0, 2.1, 1, 2, 0), (2.5, 3.0, 1.5, 2, 0), (2.9, 3.0, 1, 2, 1))
    assert grid[2, 1] == pytest.approx([0.1 + 0.25, 0.1])
    assert grid.sum() == pytest.approx(0.45, abs=1e-5)
