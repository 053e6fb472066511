import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from scheduler.formats import write, writers_for
from scheduler.model.errors import InputError
from scheduler.model.site import Group, Node, PowerState, Site
from scheduler.model.workload import Job, Phase, Tasks, Workload
from tests.formats import models
from tests.formats.samples import one

seeded = settings(
    derandomize=True, max_examples=20, deadline=None, database=None, suppress_health_check=HealthCheck
)
HELD = {
    "swf": ("swf", models.swf_workloads),
    "lwf": ("lwf", models.lwf_workloads),
    "lwf site": ("lwf", models.lwf_sites),
    "qcg": ("qcg", models.qcg_workloads()),
    "dcworms": ("dcworms", models.sites()),
    "tariff": ("tariff", models.tariffs()),
}


def back(model, format):
    written = write(model, format)
    return replace(one(written.data).model, name=model.name), written.losses


@pytest.mark.parametrize("case", HELD)
@seeded
@given(data=st.data())
def test_what_a_format_holds_comes_back_unchanged(case, data):
    format, strategy = HELD[case]
    model = data.draw(strategy)
    assert back(model, format) == (model, [])
    assert back(model, "json") == (model, [])


@pytest.mark.parametrize("case", ["swf", "lwf", "qcg", "dcworms"])
@seeded
@given(data=st.data())
def test_any_model_can_be_written_in_any_format_and_a_second_trip_loses_nothing(case, data):
    model = data.draw(HELD[case][1])
    for format in writers_for(model):
        once, _ = back(model, format)
        assert back(once, format)[1] == []


def test_losses_say_what_and_whose():
    phased = Job("a", 0, (Tasks(gpus=1),), phases=(Phase(60),), limit_s=60)
    workload = Workload((phased, replace(phased, id="b", start_s=5)), settings={"policy": "fcfs"})
    assert sorted(write(workload, "swf").losses) == [
        "SWF cannot hold the GPUs of 2 jobs (first: a).",
        "SWF cannot hold the fixed start of job b.",
        "SWF cannot hold the phases of 2 jobs (first: a).",
        "SWF cannot hold the settings of the workload.",
        "SWF changes the id of 2 jobs (first: a).",
    ]


def test_a_flattened_site_still_lists_what_its_nodes_lose():
    site = Site((Group((Node(states=(PowerState("ON", 90),)),), count=2),))
    assert write(site, "lwf").losses == [
        "LWF changes the layout of the site.",
        "LWF cannot hold the power states of one kind of node.",
    ]


def test_a_format_for_another_kind_is_refused_with_the_choices():
    with pytest.raises(InputError, match="a site cannot be written as swf; choose from lwf, dcworms, json"):
        write(Site.of_nodes(1), "swf")
