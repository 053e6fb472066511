import numpy as np
import pytest

from scheduler import InputError, Job, Node, Policy, SetPState, Site, Start, Tasks, Timer, Workload, simulate
from tests.making import job, nodes, run, server


def test_lists_and_numpy_numbers_serve_as_tuples_and_numbers():
    jobs = [Job(np.str_(n), np.int64(n), [Tasks(np.float64(2))], np.float32(10)) for n in range(2)]
    result = simulate(Workload(jobs), Site([Node(count=np.int64(2))]))
    assert result.segments.select("job_id", "start_s", "nodes").rows() == [("0", 0, "0-1"), ("1", 10, "0-1")]


@pytest.mark.parametrize(
    ("workload", "cause"),
    [
        (Workload([Job(7, 0, [Tasks()], 1)]), r"Expected `str`, got `int` - at `\$.jobs\[0\].id`"),
        (Workload([job(1, width=1.5)]), r"jobs\[0\].tasks\[0\].count"),
        ("log.swf", "must be a Workload, not str"),
    ],
)
def test_a_value_of_the_wrong_type_is_refused_with_its_place(workload, cause):
    with pytest.raises(InputError, match=cause):
        simulate(workload, Site.of_nodes(2))


def test_a_policy_may_count_with_numpy():
    class Numeric(Policy):
        def decide(self, events, queue, cluster):
            for waiting in queue:
                assert cluster.free_cores(np.int64(1)) == 1
                yield Start(waiting, np.array([1]), np.int64(0))
                yield Timer(np.int64(40))
            if events.timer:
                yield SetPState(cluster.running[0], np.int64(1))

    result = run([job(1)], server(2), Numeric)
    assert (nodes(result, 1), result.summary["makespan_s"]) == ([[1]], 40 + 60 * 2)


def test_a_mask_is_not_taken_for_node_numbers():
    class Masking(Policy):
        def decide(self, events, queue, cluster):
            return [Start(waiting, np.array([False, True])) for waiting in queue]

    with pytest.raises(InputError, match="there is no node"):
        run([job(1)], 2, Masking)
    with pytest.raises(InputError, match="give the class, not an instance"):
        run([job(1)], 2, Masking(None))


def test_a_policy_can_tell_when_a_running_job_must_end():
    ends = []

    class Watching(Policy):
        def decide(self, events, queue, cluster):
            ends.extend(each.running_since_s + each.left_s for each in cluster.running)
            return [Start(waiting) for waiting in queue]

    run([job(1, 5, 100, limit=200), job(2, 40, 500)], 2, Watching)
    assert ends == [205, 540]
