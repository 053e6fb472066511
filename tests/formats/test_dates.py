from datetime import UTC, datetime

import pytest

from scheduler.formats.dates import day_comes_first, moment
from scheduler.model.errors import InputError

AFTERNOON = datetime(2025, 1, 31, 14, 30, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "text",
    [
        "2025-01-31T14:30:00Z",
        "2025/1/31 14:30",
        "20250131 14:30:00",
        "31.01.2025 14:30:00,000",
        "1/31/25 2:30 pm",
        "Fri 31/01/2025 14:30",
        "31-Jan-2025 15:30 cet",
        "Fri Jan 31 09:30:00 EST 2025",
        "2025-01-31 16:30 UTC+2",
        "2025-01-31\xa014:30",
        f"{AFTERNOON:.0f}",
    ],
)
def test_a_date_is_read_however_it_is_spelt(text):
    assert moment(text, "it") == AFTERNOON


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2025", "day or month first"),
        ("14:30 01/02/2025", "day or month first"),
        ("25-01-31 14:30", "which is the year"),
        ("2025-13-01 14:30", "not a date"),
        ("2025-01", "not a date"),
        ("Jan 31 14:30", "not a date"),
        ("2025-01-31 1", "with a colon"),
        ("31.1.2025 14.30", "with a colon"),
        ("2025-01-31 14:30 CET+1", "not both"),
        ("2025-01-31 14:30 IST", "write its offset"),
    ],
)
def test_a_date_that_could_be_misread_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        moment(text, "it")


def test_one_date_of_a_column_settles_the_order_for_all():
    day_first = day_comes_first(["01/02/2025", "31/01/2025"])
    assert moment("01/02/2025 14:30", "it", day_first=day_first) == AFTERNOON + 86_400
    with pytest.raises(InputError, match="not a date"):
        moment("01/30/2025", "it", day_first=day_first)
