import pytest

from scheduler.examples import EXAMPLES
from scheduler.formats import read
from scheduler.simulation import simulate


def run(slug):
    example = EXAMPLES[slug]
    models = {item.kind: item.model for item in read(example.sources())}
    return simulate(models["workload"], models.get("site"), policy=example.policy, settings=example.settings)


@pytest.mark.parametrize("slug", EXAMPLES)
def test_an_example_is_one_workload_and_at_most_one_site_with_nothing_skipped(slug):
    items = read(EXAMPLES[slug].sources())
    assert sorted(item.kind for item in items) in (["workload"], ["site", "workload"])
    assert not any(item.skipped for item in items)


def test_the_leases_end_early_and_are_suspended_for_reservations():
    result = run("leases")
    assert len(result.jobs) == 20
    assert (result.schedule.segments["unused_s"] > 0).sum() > 10
    assert {"suspend", "resume"} <= set(result.schedule.segments["kind"])


def test_the_workflow_slows_down_under_its_cap_and_nodes_switch_off():
    result = run("phases")
    assert result.summary["peak_power_w"] <= 4000
    assert result.schedule.loads["pstate"].max() > 0
    assert "OFF" in result.schedule.node_states["state"]
    assert result.dependencies["critical"].any()


def test_the_gpu_cluster_holds_more_gpus_than_it_uses():
    summary = run("gpus").summary
    assert summary["gpus"] == 24
    assert 0 < summary["gpu_load"] < summary["gpu_utilization"]
