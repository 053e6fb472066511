from datetime import UTC, datetime

import pytest

from scheduler.model.calendar import DAY, MONTH, Calendar

HOUR = 3600


def since(*date, zone="UTC"):
    return Calendar(datetime(*date, tzinfo=UTC).timestamp(), zone)


@pytest.mark.parametrize(
    ("zone", "text"),
    [
        ("UTC", "5 Jun 2016 23:30:05"),
        ("Asia/Kolkata", "6 Jun 2016 05:00:05"),
        ("America/New_York", "5 Jun 2016 19:30:05"),
    ],
)
def test_a_moment_is_shown_in_the_zone(zone, text):
    assert since(2016, 6, 5, 23, zone=zone).moment(1805) == text


def test_days_are_marked_at_the_zones_midnight_across_the_start_of_summer_time():
    """Berlin's midnight is 23:00 UTC until 27 March 2016, and 22:00 after it."""
    ticks = since(2016, 3, 26, zone="Europe/Berlin").ticks(0, 3 * DAY, DAY)
    assert ticks == [(23 * HOUR, "27 Mar<br>2016 CET"), (46 * HOUR, "28 Mar"), (70 * HOUR, "29 Mar")]


@pytest.mark.parametrize(
    ("date", "labels"),
    [((2016, 3, 27), ["01:00", "03:00", "04:00"]), ((2016, 10, 30), ["02:00", "02:00", "03:00"])],
)
def test_an_hour_that_the_clocks_skip_has_no_mark_and_one_that_they_repeat_has_two(date, labels):
    ticks = since(*date, zone="Europe/Berlin").ticks(0, 2 * HOUR, HOUR)
    assert [(at, text[:5]) for at, text in ticks] == list(zip((0, HOUR, 2 * HOUR), labels, strict=True))


def test_months_are_marked_on_their_first_day():
    ticks = since(2015, 12, 31).ticks(0, 70 * DAY, MONTH)
    assert ticks == [(DAY, "Jan 2016<br>UTC"), (32 * DAY, "Feb 2016"), (61 * DAY, "Mar 2016")]
