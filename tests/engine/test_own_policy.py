import pytest
from pydantic import BaseModel

from scheduler import InputError, Policy, Reject, Requeue, Reserve, SetPower, SetPState, Start, Suspend, Timer
from tests.making import column, ends, job, nodes, run, segments, server, starts


def scripted(script):
    """A policy that does what `script[now](jobs by id)` says."""

    class Scripted(Policy):
        def __init__(self, settings):
            super().__init__(settings)
            self.jobs = {}

        def decide(self, events, queue, cluster):
            self.jobs.update({job.id: job for job in events.arrived})
            return script[events.now](self.jobs) if events.now in script else []

    return Scripted


class Delay(Policy):
    class Options(BaseModel):
        seconds: float = 10

    def decide(self, events, queue, cluster):
        for waiting in events.arrived:
            yield Timer(waiting.submit_s + self.options.seconds)
        for waiting in queue:
            if events.now >= waiting.submit_s + self.options.seconds and cluster.fits(waiting):
                yield Start(waiting, nodes=reversed(cluster.nodes))


def test_a_policy_sets_timers_chooses_nodes_and_has_its_own_settings():
    result = run([job(1), job(2), job(3)], 2, Delay, seconds="25")
    assert starts(result) == [25, 25, 125]
    assert (nodes(result, 1), nodes(result, 2)) == ([[1]], [[0]])


def test_a_setting_that_the_policy_would_ignore_is_refused():
    with pytest.raises(InputError, match="backfill is a setting of the built-in policies"):
        run([job(1)], 1, Delay, backfill="off")


def test_a_policy_cannot_see_the_real_run_time():
    with pytest.raises(AttributeError, match="plan with limit_s"):
        run([job(1)], 1, scripted({0: lambda jobs: [Timer(jobs["1"].run_s)]}))


def test_a_running_job_changes_speed():
    policy = scripted({0: lambda j: [Start(j["1"]), Timer(40)], 40: lambda j: [SetPState(j["1"], 1)]})
    result = run([job(1)], server(), policy)
    assert ends(result) == [40 + 60 * 2]
    assert result.summary["energy_j"] == 40 * 200 + 120 * 140


def test_suspending_keeps_the_work_and_requeueing_loses_it():
    script = {
        0: lambda j: [Start(j["1"]), Start(j["2"]), Reject(j["3"], "not today"), Timer(30)],
        30: lambda j: [Suspend(j["1"], 5), Requeue(j["2"]), Start(j["2"])],
        35: lambda j: [Start(j["1"], resume_s=2)],
    }
    result = run([job(1), job(2), job(3)], 2, scripted(script))
    assert segments(result, 1) == [("run", 0, 30), ("suspend", 30, 35), ("resume", 35, 37), ("run", 37, 107)]
    assert segments(result, 2) == [("run", 0, 30), ("run", 30, 130)]
    assert column(result, "reason")[2] == "not today"


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (
            lambda j: [Start(j["1"]), Start(j["2"])],
            "Start for job 2 is impossible: it needs 2 cores, and 1 are",
        ),
        (lambda j: [Start(j["1"]), Start(j["1"])], "job 1 .* must be waiting, and it is running"),
        (lambda j: [Start(j["1"], [7])], "job 1 .* there is no node 7"),
        (lambda j: [Start(j["1"], pstate="P1")], "job 1 .* given by its rank"),
        (lambda j: [SetPower(0, "off"), Start(j["1"], [0])], "job 1 .* nodes that are on"),
        (lambda j: [Start(j["1"]), SetPower(0, "OFF")], "node 0 .* a job is using it"),
        (lambda j: [SetPower(1, "NAP")], "node 1 .* no power state NAP; it has ON, OFF"),
        (lambda j: [Start(j["3"])], "job 3 .* must start at 50 s"),
        (lambda j: [Start(j["1"]), Suspend(j["1"])], "job 1 .* not preemptible"),
        (lambda j: [Timer(0)], "not in the future"),
        (lambda j: [Reserve(j["3"], 50)], "job 3 was promised a start at 50 s"),
        (lambda j: [], "job 1 waits for ever"),
        (lambda j: ["start"], "not an action"),
    ],
)
def test_an_impossible_plan_stops_the_run_and_names_the_job_and_the_rule(plan, message):
    jobs = [job(1, preemptible=False), job(2, width=2), job(3, start_s=50)]
    with pytest.raises(InputError, match=message):
        run(jobs, server(2), scripted({0: plan}))
