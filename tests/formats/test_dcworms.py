import pytest

from scheduler.model.inventory import Inventory
from scheduler.model.site import Cluster, Fans, Gpu, Node, PowerState, Processor, PState, Transition
from tests.formats.samples import environment, noted, one, parameter, power, refusal, resource, scheduler

CPU = resource("Processor")
NODE = resource("ComputingNode", CPU)


def only_node(*inside):
    imported = one(environment(resource("Node", *inside)))
    return imported.model.children[0].children[0], imported


def test_counts_multiply_down_the_tree():
    node = resource("ComputingNode", resource("Processor", resource("Core", count=8), count=2), count=5)
    site = one(environment(resource("Room", resource("Rack", node, count=3), count=2))).model
    assert (site.nodes, site.cores) == (30, 480)


def test_with_no_power_data_every_figure_is_unknown():
    top = one(environment(NODE)).model.children[0]
    assert (top.watts, top.children) == (None, (Node(),))


def test_processors_outside_a_node_are_a_node_each():
    memory = '<resourceUnit class="memory"><amount>64</amount></resourceUnit>'
    top = one(environment(resource("Processor", memory, parameter("speed", 3), count=6))).model.children[0]
    assert top.children == (Node(count=6, processors=(Processor(speed=3),), memory_mb=64),)


def test_resource_units_and_parameters():
    details = parameter("model", "H100") + parameter("peakPower", 700)
    units = "".join(
        f'<resourceUnit class="{kind}"><amount>{amount}</amount>{more}</resourceUnit>'
        for kind, amount, more in [
            ("Memory", 512, ""),
            ("memory", 512, ""),
            ("gpu", 4, details),
            ("storage", 9, ""),
        ]
    )
    node, _ = only_node(units, parameter("category", "B"), parameter("label", "n1"), CPU)
    assert node == Node(
        memory_mb=1024,
        gpus=(Gpu(4, "H100", peak_w=700),),
        resources={"storage": 9},
        category="B",
        extra={"label": "n1"},
    )


def test_states_and_transitions_of_a_node():
    boot = (
        "<transition><to>on</to><powerUsage>150</powerUsage><time>90</time></transition></powerState></powerS"
    )
    node, _ = only_node(power("ComputingNode", on=100, OFF=4).replace("</powerState></powerS", boot), CPU)
    assert node.states == (PowerState("ON", 100), PowerState("OFF", 4, (Transition("ON", 90, 150),)))


@pytest.mark.parametrize(
    ("profile", "idle_w", "off_w", "busy_w", "note"),
    [
        (power("CPU", [(2000, 60)]), 10, None, [60], "idle at 10 W"),
        (power("CPU", [(2000, 60)], ON=5, OFF=2), 5, 0, [60], "draw 0 W"),
        (power("Default", [(2000, 60)], ON=5, OFF=2), 5, 2, [], "P-states were ignored"),
        (power("", [(2000, 60)], ON=5), None, None, [], "no <energyEstimationPlugin>"),
        (power("Own", [(2000, 60)], ON=5), None, None, [], "OwnEnergyEstimationPlugin is not one of"),
    ],
)
def test_the_plugin_decides_which_of_a_processors_figures_count(profile, idle_w, off_w, busy_w, note):
    node, imported = only_node(resource("Processor", profile))
    [processor] = node.processors
    assert (processor.idle_w, processor.off_w, [state.watts for state in processor.pstates]) == (
        idle_w,
        off_w,
        busy_w,
    )
    assert noted(imported, note)


def test_cores_with_plugins_add_up_to_their_processor():
    cores = resource("Core", parameter("speed", 7), power("CPU", [(2000, 9)], ON=1), count=4)
    node, _ = only_node(resource("Processor", power("Default", ON=20), cores))
    assert node.processors == (Processor(1, 4, 7, idle_w=24, pstates=(PState("P0", 56, 2000),)),)


def test_an_enclosure_has_its_own_draw():
    rack = one(environment(resource("Rack", power("Default", ON=40), NODE))).model.children[0].children[0]
    assert rack.watts == 40


def test_air_throughput_states_become_fans():
    states = "".join(
        (
            f'<airThroughputState><value unit="m3/h">{flow}</value>'
            f"<powerUsage>{watts}</powerUsage></airThroughputState>"
        )
        for flow, watts in [(0, 0), (3600, 30), (1800, 6)]
    )
    profile = (
        f"<airThroughputProfile><airThroughputStates>{states}</airThroughputStates></airThroughputProfile>"
    )
    assert only_node(f"<profile>{profile}</profile>", CPU)[0].fans == Fans(0.5, 1, 6, 30)


def template(name, *inside):
    return (
        f'<computingResourceTemplate class="Node" name="{name}">{"".join(inside)}</computingResourceTemplate>'
    )


def use(name, **attributes):
    return resource("", f"<templateId>{name}</templateId>", **attributes)


def test_a_template_is_filled_in():
    site = one(environment(use("small", count=3), templates=template("small", CPU, CPU))).model
    assert (site.nodes, site.cores) == (3, 6)


def test_a_broker_and_its_clusters():
    queues = "<queues><queue><name>fast</name><priority>2</priority></queue></queues>"
    inner = scheduler("one", "APlugin", queues, manages="Rack_1") + scheduler(
        "two", "BPlugin", manages="ComputingNode_0"
    )
    schedulers = scheduler("top", "GridFCFSLoadBalancingPlugin", inner, kind="GridBroker")
    site = one(environment(resource("Rack", NODE, count=2), NODE, schedulers=schedulers)).model
    assert site.broker == "least-loaded"
    assert site.clusters[0] == Cluster("one", ("Rack_1",), "APlugin", {"fast": 2})
    # DCworms numbers level by level, so its node 0 is the one outside the racks.
    assert [Inventory(site).named(cluster.members[0]) for cluster in site.clusters] == [[(1, 2)], [(2, 3)]]


def test_a_rack_scheduler_stands_for_its_first_child():
    inner = scheduler("first", "APlugin", manages="dc") + scheduler("second", "BPlugin")
    site = one(environment(NODE, schedulers=scheduler("rack", "FCFSBF_RackPlugin", inner))).model
    assert site.clusters == (Cluster("first", ("dc",), "APlugin"),)


def test_a_scheduler_may_manage_a_group_id():
    schedulers = scheduler("c", "APlugin", manages="fat").replace("resourceName", "resourceGroupId")
    site = one(environment(NODE, resource("Node", CPU, count=2, groupId="fat"), schedulers=schedulers)).model
    assert Inventory(site).named(site.clusters[0].members[0]) == [(1, 3)]


def test_unknown_elements_are_reported():
    assert noted(only_node("<profile><thermalProfile/></profile>", CPU)[1], "<thermalProfile> in <profile>")


DOUBLING = "".join(template(n, use(n + 1), use(n + 1)) for n in range(40)) + template(40, CPU)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (environment(resource("Node", CPU, count=-1)), 2, "count is -1"),
        (environment(resource("Node", power("Default", ON=-5), CPU)), 2, "watts is -5"),
        (environment(resource("Node", power("Default", ON="lots"), CPU)), 2, "not a number"),
        (environment(use("absent")), 2, "no template named absent"),
        (
            environment(use("a"), templates=template("a", use("b")) + template("b", use("a"))),
            3,
            "a -> b -> a",
        ),
        (environment(use(0), templates=DOUBLING), 3, "one by one"),
        (
            environment(resource("Room", resource("Rack", NODE, count=10**6), count=10**6)),
            1,
            "number of nodes",
        ),
        (environment(NODE, schedulers=scheduler("c", "APlugin", manages="elsewhere")), 3, "elsewhere"),
        (environment(NODE, schedulers=scheduler("b", "Own", kind="GridBroker")), 3, "RoundRobin"),
        (environment(), 1, "number of nodes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_description_is_refused_with_its_line(text, line, cause):
    error = refusal(text)
    assert (error.file, error.line) == ("input", line)
    assert cause in error.cause


def test_a_unit_that_has_no_effect_is_reported():
    profile = power("Default", ON=2).replace("<powerUsage>", '<powerUsage unit="kW">')
    assert noted(one(environment(resource("Node", profile))), "The unit kW was ignored")
