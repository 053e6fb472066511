"""A dated workload's seconds as dates and times of day, in one time zone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count
from zoneinfo import ZoneInfo, available_timezones

DAY = 86_400
MONTH = 30 * DAY  # As a step, it and its multiples stand for whole months.
STEPS = (
    *(1, 2, 5, 10, 15, 30),
    *(60 * minutes for minutes in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)),
    *(DAY * days for days in (1, 2, 7, 14)),
    *(MONTH * months for months in (1, 3, 6, 12, 24, 60, 120, 600)),
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_LAST_S = 1e11  # In the year 5138, well within what `datetime` can hold.


@cache
def zones() -> tuple[str, ...]:
    """UTC, and then the places."""
    return ("UTC", *sorted(name for name in available_timezones() if "/" in name and name[:4] != "Etc/"))


@dataclass(frozen=True)
class Calendar:
    epoch_s: float  # The Unix time of second 0.
    zone: str = "UTC"

    def covers(self, *seconds: float) -> bool:
        return all(0 <= self.epoch_s + each < _LAST_S for each in seconds)

    def local(self, seconds: float) -> datetime:
        zone = UTC if self.zone == "UTC" else ZoneInfo(self.zone)
        return datetime.fromtimestamp(round(self.epoch_s + seconds, 3), zone)

    def moment(self, seconds: float, resolution: float = 1) -> str:
        """`5 Jun 2016 14:30`, with seconds and their thousandths where the resolution is that fine."""
        time = self.local(seconds)
        return f"{_day(time)} {time.year} {_time(time, resolution)}"

    def ticks(self, start_s: float, end_s: float, step: int) -> list[tuple[float, str]]:
        """Round times on the wall clock, with their labels. A second line under the first completes it."""
        found: dict[float, datetime] = {}
        for wall in _round_times(self.local(start_s), step):
            if (seconds := wall.timestamp() - self.epoch_s) > end_s + 3600:
                break
            # Summer time skips some, and has others twice.
            for each in (seconds, wall.replace(fold=int(step <= 3600)).timestamp() - self.epoch_s):
                if start_s <= each <= end_s and self.local(each) == wall:
                    found[each] = self.local(each)
        ticks: list[tuple[float, str]] = []
        for seconds, time in sorted(found.items()):
            if step >= MONTH:
                text, rest = f"{_MONTHS[time.month - 1]} {time.year}", ""
            elif time.hour == time.minute == time.second == 0:
                text, rest = _day(time), f"{time.year} "
            else:
                text, rest = _time(time, step), f"{_day(time)} {time.year} "
            ticks.append((seconds, text if ticks else f"{text}<br>{rest}{time.tzname()}"))
        return ticks


def _round_times(first: datetime, step: int) -> Iterator[datetime]:
    """From a little before `first` on."""
    midnight = first.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
    if step >= MONTH:
        months = step // MONTH
        for month in count((first.year * 12 + first.month - 1) // months * months, months):
            yield midnight.replace(year=month // 12, month=month % 12 + 1, day=1)
    if step >= DAY:
        since = midnight - timedelta((first.toordinal() - 1) % (step // DAY))  # Weeks begin on Monday.
    else:
        since = midnight + timedelta(0, math.floor(((first - midnight).total_seconds() - 3600) / step) * step)
    yield from (since + timedelta(0, seconds) for seconds in count(0, step))


def _day(time: datetime) -> str:
    return f"{time.day} {_MONTHS[time.month - 1]}"


def _time(time: datetime, resolution: float) -> str:
    return time.time().isoformat(
        "minutes"
        if resolution >= 60
        else "milliseconds"
        if resolution < 1 and time.microsecond
        else "seconds"
    )
