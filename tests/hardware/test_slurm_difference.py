from msgspec.structs import replace

from scheduler.hardware.difference import difference
from scheduler.model.site import Node, Site
from scheduler.model.slurm.config import Association, Downtime, Reservation, Slurm

DAY = 86_400


def told(before, after):
    return difference(Site((Node(),), slurm=before), Site((Node(),), slurm=after))


def test_a_configuration_that_comes_or_goes_is_one_line():
    config = Slurm({"KillWait": "5"}, qos={"a": {}, "b": {}})
    assert told(None, config) == ["Slurm configuration: added (1 setting and 2 QOS)"]
    assert told(config, None) == ["Slurm configuration: removed (1 setting and 2 QOS)"]


def test_parameters_are_told_under_their_owners():
    before = Slurm(
        {"KillWait": "5"}, {"a": {}, "b": {}}, associations=(Association("x"), Association("x", "ann"))
    )
    after = Slurm(
        {"bf_window": "60"},
        {"a": {"MaxTime": "30"}},
        {"high": {"Priority": "9"}},
        (Association("x", parent="y"), Association("x", "ann", settings={"MaxJobs": "2"})),
    )
    assert told(before, after) == [
        "Slurm: KillWait 5 → not set",
        "Slurm: bf_window not set → 60",
        "Partition b: removed",
        "Partition a: MaxTime not set → 30",
        "QOS high: added (Priority 9)",
        "Account x: parent root → y",
        "User ann in x: MaxJobs not set → 2",
    ]


def test_new_usage_for_a_thousand_users_is_one_line():
    before, after = (
        Slurm(associations=tuple(Association("x", f"u{n}", usage=n + more) for n in range(1000)))
        for more in (0, 1)
    )
    assert told(before, after) == ["User u0 in x and 999 others: past usage changed"]


def test_reservations_and_downtimes_are_told_with_dates_and_host_lists():
    course = Reservation("course", 0, DAY, ("n1",))
    after = Slurm(
        reservations=(replace(course, end_s=2 * DAY, nodes=("n2", "n1")),),
        downtimes=(Downtime(("n3",), DAY),),
    )
    assert told(Slurm(reservations=(course,)), after) == [
        "Reservation course: EndTime 1970-01-02T00:00:00 → 1970-01-03T00:00:00",
        "Reservation course: Nodes n1 → n[1-2]",
        "Downtime of n3 from 1970-01-02T00:00:00 on: added",
    ]


def test_features_and_weights_are_told():
    assert difference(Site((Node("n"),)), Site((Node("n", features=("a", "b"), weight=5),))) == [
        "n: Features not set → a, b",
        "n: Weight 1 → 5",
    ]
