import pytest

from scheduler import formats
from scheduler.inputs import load
from scheduler.model.errors import InputError
from tests.telemetry.logs import read

LOG = """timestamp, index, name, utilization.gpu [%], power.draw [W], ecc.mode.current
2025/03/01 12:00:00.000, 0, Trial X1, 0 %, 61.50 W, Enabled
2025/03/01 12:00:00.004, 1, Trial X1, [N/A], 70.25 W, Disabled
2025/03/01 12:00:01.000, 0, Trial X1, 98 %, [Not Supported], Enabled
2025/03/01 12:00:01.004, 1, Trial X1, [N/A], 290.00 W, Disabled
"""
DMON = """#Date Time gpu pwr gtemp sm mem
#YYYYMMDD HH:MM:SS Idx W C % %
 20250301 23:59:59 0 60 35 0 0
 20250302 00:00:01 0 250 41 - 30
"""


def test_each_gpu_gets_its_own_log_with_gaps_for_missing_values():
    log = read(LOG).model
    first, second = log.gpus
    assert (log.epoch_s, first.time_s, second.time_s) == (1_740_830_400, (0, 1), (0.004, 1.004))
    assert first.readings == {"util": (0, 98), "power": (61.5, None), "ecc": (1, 1)}
    assert second.readings == {"power": (70.25, 290), "ecc": (0, 0)}
    assert (second.index, second.model) == (1, "Trial X1")


@pytest.mark.parametrize(
    "saved",
    [
        LOG.replace(", ", ","),
        LOG.replace("Trial X1", "Trial\xa0X1"),
        LOG.replace(" %,", ",").replace(" W,", ","),
        LOG.replace(", ", ";").replace(".50 W", ",50").replace(".25 W", ",25").replace(".00 W", ",00"),
        LOG.replace(", ", "\t").replace("\n", "\r\n\r\n").encode("utf-16"),
        "Night run\n\n" + LOG.replace("timestamp", "TimeStamp").replace("2025/03/01", "2025-03-01"),
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(saved):
    assert read(saved).model == read(LOG).model


def test_the_stored_form_holds_the_whole_log():
    log = read(LOG).model
    assert read(formats.write(log, "json").data).model == log


def test_without_an_index_the_rows_of_one_poll_are_different_gpus():
    rows = [f"2025/03/01 12:00:0{s}.00{gpu}, {100 * gpu + s} W\n" for s in range(3) for gpu in range(3)]
    imported = read("timestamp, power.draw [W]\n" + "".join(rows))
    assert [gpu.readings["power"] for gpu in imported.model.gpus] == [
        (0, 1, 2),
        (100, 101, 102),
        (200, 201, 202),
    ]
    assert "read as 3 GPUs" in imported.notes[0]


@pytest.mark.parametrize("cut", ["2025/03/01 12:00:02.000, 1", "2025/03/01 12:00:02.000, 10 %, 29"])
def test_a_last_row_that_is_cut_short_is_skipped_and_reported(cut):
    imported = read("timestamp, utilization.gpu, power.draw\n2025/03/01 12:00:01.000, 5 %, 70 W\n" + cut)
    assert (imported.model.samples, imported.skipped) == (1, 1)


def test_an_impossible_value_becomes_a_reported_gap():
    imported = read(LOG.replace("98 %", "980 %"))
    assert imported.model.gpus[0].readings["util"] == (0, None)
    assert imported.notes == ["An impossible value of utilisation is a gap (line 4)."]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LOG.partition("\n")[2], "line 1: this nvidia-smi log has no header"),
        (LOG.replace("70.25 W", "lots"), r"line 3: power.draw \[W\] is 'lots'"),
        (LOG.replace("2025/03/01 12:00:01.000", "noon"), "line 4: the time is 'noon'"),
        (LOG.replace(", 1, ", ", 99, "), "line 3: the GPU's index is 99"),
        (DMON.replace(" 35 0 0", ""), "line 3: the row has 4 cells, and the header 7"),
    ],
)
def test_bad_input_is_refused_with_its_place(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_dmon_is_read_with_a_date_a_time_or_neither():
    timed = DMON.replace("Date ", "").replace("20250301", "").replace("20250302", "")
    bare = timed.replace("Time", "").replace("23:59:59", "").replace("00:00:01", "")
    logs = [read(text).model for text in (DMON, timed, bare)]
    assert [(log.gpus[0].time_s, log.timed, log.epoch_s) for log in logs] == [
        ((0, 2), True, 1_740_873_599),
        ((0, 2), True, None),
        ((0, 1), False, None),
    ]
    for log in logs:
        assert log.gpus[0].readings == {
            "power": (60, 250),
            "temp": (35, 41),
            "util": (0, None),
            "memutil": (0, 30),
        }


def test_a_run_refuses_telemetry_as_its_input(tmp_path):
    (tmp_path / "gpus.csv").write_text(LOG)
    with pytest.raises(InputError, match="this is GPU telemetry"):
        load(tmp_path / "gpus.csv")
