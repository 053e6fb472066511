import pytest

from scheduler.energy.window import Window
from scheduler.figures.style import label, moment, time_ticks
from scheduler.figures.view import View


@pytest.mark.parametrize(
    ("seconds", "resolution", "text"),
    [
        (0, 1, "0"),
        (8100, 1, "2 h 15 min"),
        (90_061.25, 0.01, "1 d 1 h 1 min 1.25 s"),
        (86_390, 60, "1 d"),
        (3624, 1, "1 h 0 min 24 s"),
    ],
)
def test_times_read_as_people_say_them(seconds, resolution, text):
    assert moment(seconds, resolution) == text


def test_ticks_fall_on_round_times():
    assert time_ticks(Window(100, 4 * 3600, 300)) == [3600, 7200, 10_800, 14_400]


def test_labels_carry_no_markup_or_template():
    assert label("<a href=x>%{y}") == "&lt;a href=x&gt;&#37;{y}"


def test_an_unreadable_option_falls_back_and_the_others_stay():
    assert View(start="nan", end="soon", width="-1", colour="wait", rows="x") == View(colour="wait")


@pytest.mark.parametrize(
    ("start", "end", "shown"), [(-5, 50, (0, 50)), (90, 20, (0, 200)), (900, 999, (0, 200))]
)
def test_a_window_stays_inside_the_run(small, start, end, shown):
    window = View(start=start, end=end).window(small)
    assert (window.start_s, window.end_s) == shown
