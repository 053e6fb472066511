import pytest

from tests.telemetry.logs import read, read_all


def status(minute, util):
    return (
        f"gpu[1]=gpu_id=0:82;gpu_product_name=Trial X1;gpu_fan_speed=N/A;gpu_memory_total=16000 MB;"
        f"gpu_state=Exclusive;gpu_utilization={util} %;gpu_ecc_mode=Enabled;gpu_double_bit_ecc_errors=2;"
        f"gpu_temperature=61 C,gpu[0]=gpu_id=0:03;gpu_state=Unallocated;gpu_utilization=0%,"
        f"driver_ver=1.0,timestamp=Sat Mar  1 12:0{minute}:00 2025"
    )


def text(minute, util):
    return f"g1\n  state = free\n  np = 8\n  gpus = 2\n  gpu_status = {status(minute, util)}\n\n"


def xml(minute, util):
    fields = f"<name>g1</name><np>8</np><gpus>2</gpus><gpu_status>{status(minute, util)}</gpu_status>"
    return f"<Data><Node>{fields}</Node></Data>\n"


@pytest.mark.parametrize(
    "files",
    [
        [text(0, 80) + text(5, 20)],
        [text(5, 20), text(0, 80)],
        [xml(0, 80), xml(5, 20)],
        [xml(0, 80) + xml(5, 20)],
    ],
)
def test_pbsnodes_snapshots_give_a_site_and_then_one_log(files):
    site, *_, log = read_all(*files)
    assert (site.kind, site.model.gpus, log.kind) == ("site", 2, "telemetry")
    idle, busy = log.model.gpus
    assert idle.readings == {"util": (0, 0), "allocated": (0, 0)}
    assert (busy.node, busy.index, busy.model, busy.time_s) == ("g1", 1, "Trial X1", (0, 300))
    assert busy.readings == {
        "mem": (16_000, 16_000),
        "util": (80, 20),
        "ecc": (1, 1),
        "ecc2err": (2, 2),
        "temp": (61, 61),
        "allocated": (100, 100),
    }


def test_pbsnodes_without_readings_is_only_a_site():
    assert (
        read("g1\n  state = free\n  np = 8\n  gpus = 1\n  gpu_status = gpu[0]=gpu_id=0:03;\n").kind == "site"
    )


def test_an_unreadable_status_is_reported_and_does_not_cost_the_site():
    site = read(text(0, "lots"))
    assert (site.kind, site.model.gpus) == ("site", 2)
    assert "gpu_utilization is 'lots'" in site.notes[-1]


def scrape(watts, stamp="", pod="a"):
    return (
        "# TYPE DCGM_FI_DEV_POWER_USAGE gauge\n"
        f'DCGM_FI_DEV_POWER_USAGE{{gpu="0",Hostname="n10",modelName="Trial X1",pod="{pod}"}} '
        f"{watts} {stamp}\n"
        f'DCGM_FI_DEV_POWER_USAGE{{gpu="0",Hostname="n10",modelName="Trial X1",pod="z"}} {watts} {stamp}\n'
        f'DCGM_FI_DEV_POWER_USAGE{{Hostname="n9",gpu="3"}} 55 {stamp}\n'
        f'DCGM_FI_DEV_GPU_TEMP{{gpu="0",Hostname="n10"}} 40 {stamp}\n'
    )


@pytest.mark.parametrize(
    ("files", "times"),
    [
        ([scrape(100) + scrape(200, pod="b")], (0, 1)),
        ([scrape(100), scrape(200)], (0, 1)),
        ([scrape(100, 1_740_830_400_000) + scrape(200, 1_740_830_430_000)], (0, 30)),
    ],
)
def test_dcgm_scrapes_make_one_log_whatever_their_labels(files, times):
    [imported] = read_all(*files)
    other, gpu = imported.model.gpus
    assert (other.node, other.index, other.readings) == ("n9", 3, {"power": (55, 55)})
    assert (gpu.model, gpu.time_s, gpu.readings) == (
        "Trial X1",
        times,
        {"power": (100, 200), "temp": (40, 40)},
    )
