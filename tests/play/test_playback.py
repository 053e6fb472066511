"""Expected sentences and orders are worked out by hand from each scenario."""

import numpy as np
import pytest

from scheduler import simulate
from scheduler.analysis import waiting
from scheduler.analysis.narration import Narrator
from scheduler.analysis.playback import SECOND, Moment, Playback
from scheduler.examples import LESSONS
from scheduler.figures.style import clock
from scheduler.formats import read
from scheduler.model import schedule, storage
from scheduler.model.workload import After, Parent
from tests.making import column, job, run, starts
from tests.policies.randomly import accepted
from tests.policies.slurm import twin


def lesson(slug, policy):
    models = {item.kind: item.model for item in read(LESSONS[slug].sources())}
    return simulate(models["workload"], models["site"], policy=policy)


def told(result, seconds):
    return [text for _, text in Narrator(result, Playback(result), seconds * SECOND, clock).sentences()]


def ids(result, rows):
    return [column(result, "job_id")[row] for row in rows]


def queue(result, seconds):
    return ids(result, Moment(Playback(result), seconds * SECOND).queue())


def backfilled(result):
    return sorted(ids(result, Playback(result).backfilled))


def minutes(result):
    return [start / 60 for start in starts(result)]


def test_the_lesson_on_backfilling():
    easy, fcfs = lesson("backfilling", "easy"), lesson("backfilling", "fcfs")
    assert (minutes(easy), minutes(fcfs)) == ([0, 60, 10, 90, 35], [0, 60, 90, 90, 110])
    assert told(easy, 300) == [
        "solve arrives and waits: not enough free cores.",
        "solve gets a reservation, to start at 1 h.",
    ]
    assert told(easy, 600) == ["plot arrives and starts now: it ends before solve's reservation at 1 h."]
    assert told(fcfs, 600) == ["plot arrives and waits: behind another job in the queue."]
    assert told(easy, 3600) == [
        "mesh ends.",
        "solve starts now, after a wait of 55 min: the time of its reservation has come.",
        "train gets a reservation, to start at 1 h 30 min.",
    ]
    assert (backfilled(easy), backfilled(fcfs)) == (["check", "plot"], [])
    assert (queue(easy, 2100), queue(fcfs, 2100)) == (["solve", "train"], ["solve", "plot", "train", "check"])


def test_the_lesson_on_reservations():
    conservative, easy = lesson("reservations", "conservative"), lesson("reservations", "easy")
    assert (minutes(conservative), minutes(easy)) == ([0, 50, 80, 100, 20], [0, 50, 135, 15, 50])
    assert told(conservative, 900) == [
        "train arrives and waits: it would delay merge's reservation.",
        "train gets a reservation, to start at 1 h 50 min.",
    ]
    assert told(conservative, 3000) == [
        "mesh ends, 10 min before its limit.",
        "solve starts now, after a wait of 45 min, and 10 min before its reservation.",
        "merge's reservation moves up from 1 h 30 min to 1 h 20 min.",
        "train's reservation moves up from 1 h 50 min to 1 h 40 min.",
    ]
    assert told(easy, 900) == [
        "train arrives and starts now: it may run past solve's reservation at 1 h, "
        "but leaves enough for that."
    ]


def test_the_lesson_on_power_down():
    green, easy = lesson("power-down", "green"), lesson("power-down", "easy")
    assert (minutes(green), minutes(easy)) == ([0, 25, 75, 97], [0, 25, 70, 97])
    assert green.summary["energy_j"] < easy.summary["energy_j"]
    first, second, third, fourth = green.inventory.names
    assert told(green, 600) == [f"{third}, {fourth} begin to power down."]
    assert told(green, 720) == [f"{third}, {fourth} are off."]
    assert told(green, 4200) == [
        "solve arrives and waits: a node is booting.",
        "solve gets a reservation, to start at 1 h 15 min.",
        f"{first}, {second}, {third}, {fourth} begin to wake.",
    ]


@pytest.mark.parametrize(("order", "expected"), [("shortest", "cab"), ("latest", "cba"), ("weighted", "abc")])
def test_the_queue_is_in_the_policys_order(order, expected):
    result = run([job("x"), job("a", 1, 20), job("b", 2, 30), job("c", 3, 10)], 1, order=order)
    assert "".join(queue(result, 3)) == expected


def test_jobs_change_places_as_their_priorities_cross():
    # The expansion factors are 1 + (t - 1) / 1000 and 1 + (t - 50) / 100, which cross at 55.4 s.
    jobs = [job("x", 0, 200), job("long", 1, 1000), job("short", 50, 100), job("late", 60, 5000)]
    result = run(jobs, 1, "moab", xfactor_weight=1, queue_time_weight=0, xfactor_min_limit=1)
    assert (queue(result, 50), queue(result, 60)) == (["long", "short"], ["short", "long", "late"])


def test_a_priority_that_is_held_at_zero_ties_until_it_has_risen():
    # At a point a minute, a leaves zero after 5 min and b after 1 min. Till then the older is first.
    jobs = [job("x", 0, 900), job("a", 1, priority=-5), job("b", 2, priority=-1), job("c", 120, priority=-9)]
    result = run(jobs, 1, "moab")
    assert (queue(result, 2), queue(result, 120)) == (["a", "b"], ["b", "a", "c"])


def test_slurms_order_and_slots():
    jobs = [
        twin.task("mesh", 0, 600),
        twin.task("solve", 10, 600, nodes=2),
        twin.task("plot", 20, 60),
    ]
    result = twin.run(jobs, twin.conf(2))
    assert queue(result, 20) == ["solve", "plot"]
    assert told(result, 30) == [  # The backfill scheduler runs every 30 s.
        "plot starts now: it ends before solve's reservation at 10 min.",
        "solve gets a reservation, to start at 10 min.",
    ]
    assert backfilled(result) == ["plot"]


def test_slurm_puts_a_larger_job_first_if_size_counts():
    files = twin.conf(2, "PriorityType=priority/multifactor", "PriorityWeightJobSize=1000")
    jobs = [twin.task("x", nodes=2), twin.task("small", 1), twin.task("large", 2, nodes=2)]
    assert queue(twin.run(jobs, files), 2) == ["large", "small"]


@pytest.mark.parametrize("policy", ["easy", "moab"])
def test_a_job_does_not_pass_one_that_its_own_start_lets_into_the_queue(policy):
    child = job("child", priority=9, after=After((Parent("parent", "started"),)))
    result = run([job("parent"), child], 1, policy, order="priority" if policy == "easy" else "weighted")
    assert (starts(result), backfilled(result)) == ([0, 100], [])


def test_passing_a_job_that_its_limit_holds_is_not_backfilling():
    result = run([job("a", user="u"), job("b", 1, user="u"), job("c", 2, user="v")], 2, user_max_jobs=1)
    assert (starts(result), backfilled(result)) == ([0, 100, 2], [])


@pytest.mark.parametrize("seed", range(40))
def test_recording_steers_nothing_and_any_instant_agrees_with_the_result(seed, monkeypatch):
    result = simulate(**accepted(seed))
    playback, causes = Playback(result), waiting.intervals(result)
    for time in playback.instants[:: max(1, len(playback.instants) // 12)].tolist():
        narrator = Narrator(result, playback, time, clock)
        moment, now = narrator.moment, time / SECOND
        assert all(text.endswith(".") and "None." not in text for _, text in narrator.sentences())
        assert sorted([*moment.queue(), *moment.outside()]) == moment.waiting.tolist()
        for row, start, end, cause, _ in causes.iter_rows():
            if start <= now < end - 1e-6:
                assert row in moment.waiting
                assert (moment.cause(row)[0] or "policy") == cause
    monkeypatch.setattr(schedule, "MOST_WATCHED_JOBS", -1)
    unwatched = simulate(**accepted(seed))
    assert unwatched.schedule.plans.is_empty()
    assert unwatched.jobs.equals(result.jobs)
    assert unwatched.schedule.holds.equals(result.schedule.holds)


def test_under_a_changing_order_the_first_in_the_queue_is_the_next_to_start():
    dice = np.random.default_rng(1)
    jobs = [job(n, n * 7, int(dice.integers(5, 200))) for n in range(150)]
    result = run(jobs, 1, "moab", backfill="off", xfactor_weight=1, queue_time_weight=0, xfactor_min_limit=1)
    for now in sorted(starts(result))[::10]:
        rows = [int(name) for name in queue(result, int(now))]
        factors = [(now - jobs[row].submit_s) / jobs[row].limit_s for row in rows]
        assert factors == pytest.approx(sorted(factors, reverse=True))
    assert backfilled(result) == []


def test_past_the_limit_of_rows_the_order_is_unknown_and_not_guessed(monkeypatch):
    monkeypatch.setattr(schedule, "MOST_WATCHED_ROWS", 4)
    result = storage.load(storage.dump(run([job(n, n) for n in range(5)], 1)).__getitem__)
    # A place and a start at 0 s, a place and a reservation at 1 s, and a place at 2 s.
    assert result.schedule.watched["until_s"].to_list() == [2]
    assert (queue(result, 2), queue(result, 3)) == (["1", "2"], [])
    assert Moment(Playback(result), 3 * SECOND).outside().tolist() == [1, 2, 3]


def test_under_slurm_each_arrival_takes_its_place_by_priority_and_then_by_age():
    dice = np.random.default_rng(2)
    files = twin.conf(
        1, "PriorityType=priority/multifactor", "SchedulerType=sched/builtin", "PriorityWeightJobSize=1000"
    )
    jobs = [twin.task(n, n, 50, cores=int(dice.integers(3, 5))) for n in range(120)]
    result = twin.run(jobs, files)
    for now in (30, 75, 119, 2000):
        rows = [int(name) for name in queue(result, now)]
        assert len(rows) > 20
        assert rows == sorted(rows, key=lambda row: (-jobs[row].cores, row))
