import pytest

from scheduler.model.errors import InputError
from scheduler.model.units import parse_duration, parse_flag, parse_megabytes, parse_number, parse_whole


@pytest.mark.parametrize(
    ("parse", "value", "texts"),
    [
        (
            parse_number,
            1234.5,
            ["1234,5", "1 234,5", "1\u202f234.5", "1.234,5", "1,234.5", "1'234.5", "1,2345E3"],
        ),
        (parse_number, -0.125, ["−0,125", " -.125 ", "－０．１２５"]),
        (parse_whole, 12_000, ["12,000", "12 000", "1.2e4", "12000.0"]),
        (parse_megabytes, 1536, ["1536", "1,5G", "1.5 GiB", "1 536 mb", "1572864kb"]),
        (parse_duration, 5400, ["5 400", "90m", "1,5 h", "1 Hour, 30 min", "1:30", "0-01:30:00", "90:00.0"]),
        (parse_flag, True, ["Yes", "TRUE", "on", "1"]),
    ],
)
def test_a_quantity_is_read_as_people_type_it(parse, value, texts):
    assert list(map(parse, texts)) == [value] * len(texts)


@pytest.mark.parametrize(
    ("parse", "cause", "texts"),
    [
        (parse_number, "not a number", ["", "nan", "-inf", "1e999", "1 5", "1,2,3", "1,234,5", "10²"]),
        (parse_number, "decimals or thousands", ["1,234", "-12,500"]),
        (parse_whole, "decimals or thousands", ["2.000"]),
        (parse_whole, "whole number", ["2,5", "1e99"]),
        (parse_megabytes, "amount of memory", ["-1G", "4 cores"]),
        (parse_duration, "not a length of time", ["", "-5", "1h30", "1 month", "1:" + "9" * 5000]),
        (parse_flag, "yes or no", ["maybe"]),
    ],
)
def test_a_text_that_could_be_misread_is_refused(parse, cause, texts):
    for text in texts:
        with pytest.raises(InputError, match=f"it is .*{cause}"):
            parse(text, "it")


def test_a_short_clock_ends_in_seconds_for_batch_systems():
    assert [parse_duration(text, short_clock_s=1) for text in ("30:00", "1-02:00")] == [1800, 26 * 3600]
