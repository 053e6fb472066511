import pytest

from scheduler.energy import models
from scheduler.energy.defaults import fill
from scheduler.model.site import Gpu, Group, Node, Processor, Site
from tests.analysis.handmade import CARD, node


def test_a_site_with_no_power_data_gets_a_profile_that_scales_with_cores():
    site, assumed, notes = fill(Site((Group((Node(processors=(Processor(count=2, cores=50),)),)),)))
    filled = site.children[0].children[0]
    assert (models.node_watts(filled), models.node_watts(filled, 1)) == pytest.approx((110, 580))
    assert models.state_watts(filled, "OFF") == pytest.approx(11)
    assert filled.transition("OFF", "ON").duration_s == 152
    assert assumed == ("nodes",)
    assert "assumed" in notes[0]


def test_a_site_with_its_own_figures_is_left_alone():
    site = Site((node(gpus=(CARD,)),))
    assert fill(site) == (site, (), [])


def test_nodes_without_figures_beside_others_with_them_count_as_zero_and_say_so():
    site, assumed, notes = fill(Site((node(), Node())))
    assert (models.node_watts(site.children[1], 1), assumed) == (0, ())
    assert "0 W" in notes[0]


@pytest.mark.parametrize(
    ("model", "idle_w", "peak_w", "gigabytes"),
    [
        ("NVIDIA H100 80GB HBM3", 70, 700, 80),
        ("h100-pcie", 52, 350, 80),
        ("Tesla V100-SXM2-16GB", 42, 300, 16),
        ("A100-SXM4-80GB", 62, 400, 80),
        ("L40S", 52.5, 350, 48),
        ("T4", 10.5, 70, 16),
        ("T400", 35, 250, 40),
        ("", 35, 250, 40),
    ],
)
def test_a_gpu_without_figures_gets_those_of_its_model(model, idle_w, peak_w, gigabytes):
    site, assumed, _ = fill(Site((node(gpus=(Gpu(model=model),)),)))
    gpu = site.children[0].gpus[0]
    assert (gpu.idle_w, gpu.peak_w, gpu.memory_mb, assumed) == (idle_w, peak_w, gigabytes * 1024, ("gpus",))
    assert gpu.base_c + gpu.c_per_w * gpu.peak_w == pytest.approx(70)


def test_the_figures_that_a_gpu_has_are_kept():
    site, _, _ = fill(Site((node(gpus=(Gpu(peak_w=20), Gpu(idle_w=300, lag_s=0))),)))
    small, large = site.children[0].gpus
    assert (small.idle_w, small.peak_w, large.idle_w, large.peak_w, large.lag_s) == (3, 20, 300, 300, 0)
