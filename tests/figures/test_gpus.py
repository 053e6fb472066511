import math

import plotly.graph_objects as go

from scheduler.energy.measured import Measured
from scheduler.figures import gantt, gpus
from scheduler.figures.catalogue import figures
from scheduler.figures.view import View
from scheduler.model.telemetry import GpuLog, Telemetry
from tests.making import hosts, job, run


def lines(figure):
    return {trace["name"]: set(trace["y"]) for trace in figure["data"] if trace.get("name")}


def test_any_gpu_or_node_of_a_large_fleet_can_be_picked():
    result = run([job(1, gpus=3, hosts=("node_124",))], hosts(125, gpus=8), gpu_load=40)
    build = figures(result)["gpu_util"]
    assert lines(build(result, View(host=124, gpu=2))) == {
        "Utilisation of node_124 gpu2": {40},
        "Held by jobs": {100},
    }
    assert lines(build(result, View(host=124, gpu=3)))["Held by jobs"] == {0}
    assert lines(build(result, View(host=124))) == {
        "Utilisation, mean of 8 GPUs": {15},
        "Held by jobs": {37.5},
    }
    assert lines(build(result, View(host=999)))["Utilisation, mean of 1,000 GPUs"] == {0.12}


def test_ecc_errors_have_a_chart_only_with_a_rate():
    assert [
        "gpu_ecc1err" in figures(run([job(1, gpus=1)], hosts(1, gpus=1), ecc_rate=rate)) for rate in (0, 1e5)
    ] == [
        False,
        True,
    ]


def test_a_log_opens_in_the_same_charts_with_its_gaps():
    fleet = Measured(Telemetry((GpuLog((0, 1, 2), {"power": (100, None, 300)}, "<b>n1"),)))
    built = {name: build(fleet, fleet.span, View()) for name, build in gpus.builders(fleet).items()}
    assert list(built) == ["gpu_map", "gpu_power"]
    assert all(go.Figure(figure).data for figure in built.values())
    line, heat = built["gpu_power"]["data"][1]["y"], built["gpu_map"]["data"][0]
    for values in (line, heat["z"][0]):
        assert (values[0], math.isnan(values[len(values) // 2]), values[-1]) == (100, True, 300)
    assert heat["customdata"][0][0] == "&lt;b&gt;n1 gpu0"


def hovers(figure, name):
    return [
        text for trace in figure["data"] if trace.get("name") == name for text in trace.get("hovertext", ())
    ]


def test_the_gantt_names_a_jobs_gpus_and_shows_outages_and_triggers():
    jobs = [job("a", gpus=1), job("b", gpus=2)]
    result = run(
        jobs,
        hosts(2, cores=2, gpus=4),
        outages="node_1 at 10s for 20s",
        triggers="gpu_util > 90 for 30s record",
    )
    figure = gantt.gantt(result, View())
    assert any("Job b" in text and "GPUs: node_0 #1 #2" in text for text in hovers(figure, "Run"))
    assert hovers(figure, "Node down") == ["<b>node_1</b><br>DOWN: 20 s from 10 s"]
    assert "Trigger at 30 s: gpu_util &gt; 90" in hovers(figure, "Trigger fired")[0]
    as_image = gantt.gantt(result, View(), most_bars=2)
    assert (as_image["data"][0]["type"], bool(hovers(as_image, "Trigger fired"))) == ("image", True)


def test_the_gantt_counts_as_lost_only_what_follows_the_checkpoint():
    result = run([job("a")], 1, outages="node_0 at 50s for 10s", checkpoint_every=20)
    for view in (View(), View(rows="job")):
        bars = {
            t["name"]: [*zip(t["base"], t["x"], strict=True)]
            for t in gantt.gantt(result, view)["data"]
            if "base" in t
        }
        assert (bars["Run"], bars["Work lost"]) == ([(0, 40), (60, 60)], [(40, 10)])
