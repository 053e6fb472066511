import random
from itertools import product

import pytest

from scheduler import Job, Node, Processor, Site, Tasks
from tests.making import column, ends, hosts, job, nodes, run, starts

# On four nodes: 1 holds two, 2 needs all four, 3 is short enough to pass, 4 is not.
FOUR = [job(1, 0, 100, 2), job(2, 1, 100, 4), job(3, 2, 50, 2), job(4, 3, 500, 2)]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"backfill": "off"}, [0, 100, 200, 200]),
        ({"backfill": "easy"}, [0, 100, 2, 200]),
        ({"backfill": "conservative"}, [0, 100, 2, 200]),
        ({"backfill": "aggressive"}, [0, 100, 2, 200]),
        ({"backfill": "greedy"}, [0, 552, 2, 52]),
    ],
)
def test_who_may_pass_the_first_waiting_job(settings, expected):
    assert starts(run(FOUR, 4, **settings)) == expected


def test_easy_lets_a_long_job_use_what_the_head_leaves_over():
    jobs = [job(1, 0, 100, 2), job(2, 1, 100, 3), job(3, 2, 999), job(4, 3, 999)]
    assert starts(run(jobs, 4)) == [0, 100, 2, 200]


def test_easy_may_delay_the_second_job_unless_two_are_protected():
    jobs = [job(1, 0, 100, 3), job(2, 1, 100, 2), job(3, 2, 100, 4), job(4, 3, 500)]
    assert starts(run(jobs, 4)) == [0, 100, 503, 3]
    assert starts(run(jobs, 4, reservations=2)) == [0, 100, 200, 300]
    assert starts(run(jobs, 4, "conservative")) == [0, 100, 200, 300]


def test_planning_sees_the_limit_and_not_the_run_time():
    jobs = [job(1, 0, 100, 2), job(2, 1, 10, 4), job(3, 2, 5, 2, limit=200)]
    assert starts(run(jobs, 4)) == [0, 100, 110]


def test_conservative_moves_slots_forward_after_an_early_end():
    jobs = [job(1, 0, 10, 4, limit=100), job(2, 1, 100, 4), job(3, 2, 100, 4)]
    assert starts(run(jobs, 4, "conservative")) == [0, 10, 110]


def test_a_slot_on_named_hosts_blocks_a_job_that_counting_would_allow():
    # Job 3 is promised hosts 0 and 1. Host 0 is free from 10 s, and counting would give it to job 4.
    jobs = [job(1, 0, 10), job(2, 0, 100, 2), job(3, 1, 100, 2), job(4, 20, 500)]
    assert starts(run(jobs, 3)) == [0, 0, 100, 20]
    assert starts(run(jobs, 3, "haizea")) == [0, 0, 100, 100]


@pytest.mark.parametrize(
    ("order", "expected"),
    [("submit", [0, 10, 40, 60]), ("latest", [0, 55, 35, 10]), ("shortest", [0, 55, 10, 30])],
)
def test_queue_orders(order, expected):
    jobs = [job(1, 0, 10), job(2, 1, 30), job(3, 2, 20), job(4, 3, 25)]
    assert starts(run(jobs, 1, order=order)) == expected


def test_priority_counts_only_when_asked_for_and_the_result_says_so():
    jobs = [job(1), job(2, 1), job(3, 2, priority=5)]
    assert starts(run(jobs, 1, order="priority")) == [0, 200, 100]
    assert any("order=priority" in note for note in run(jobs, 1).notes)


def test_an_overrunning_job_goes_on_and_plans_are_made_around_it():
    jobs = [job(1, 0, 250, limit=100), job(2, 1, 10)]
    for policy in ("fcfs", "easy", "conservative", "haizea"):
        assert ends(run(jobs, 1, policy, overrun="allow")) == [250, 260]
        assert column(run(jobs, 1, policy), "state") == ["killed", "done"]


def test_backfilling_may_not_take_the_memory_that_the_head_will_need():
    site = hosts(1, cores=8, memory=100)
    jobs = [job(1, memory=50), job(2, 1, memory=80), job(3, 2, 500, memory=30), job(4, 3, 500, memory=20)]
    assert starts(run(jobs, site)) == [0, 100, 200, 3]


def test_the_head_is_not_bound_to_the_node_it_was_first_planned_on():
    jobs = [
        job(1, 0, 10, cores=2),
        job(2, 0, 100, 2, cores=2),
        job(3, 1, 9, 2, cores=2),
        job(4, 20, 500, cores=2),
    ]
    result = run(jobs, hosts(3, cores=2))
    assert starts(result) == [0, 0, 100, 20]
    assert nodes(result, 3) == [[1, 2]]


@pytest.mark.parametrize("policy", ["easy", "conservative"])
def test_a_job_passes_on_another_node_if_the_first_would_delay_the_head(policy):
    jobs = [job(1, 0, 100, cores=2), job(2, 0, 1000, cores=3), job(3, 1, 100, cores=4), job(4, 2, 500)]
    result = run(jobs, hosts(2, cores=4), policy)
    assert (starts(result), nodes(result, 4)) == ([0, 0, 100, 2], [[1]])


def by_the_book(jobs, sizes, backfill):
    """The rules of the design, at any cost: one-group jobs on nodes of (cores, memory, GPUs)."""

    def place(job, *moments):
        """On the lowest nodes that have room beside each of these lists of holds."""
        task, where = job.tasks[0], []
        need = (task.cores, task.memory_mb, task.gpus)
        for node, size in enumerate(sizes):
            used = [max(sum(n[r] for _, at, n in held if at == node) for held in moments) for r in range(3)]
            where += [node] * int(min((size[r] - used[r]) // need[r] for r in range(3) if need[r]))
        return [(job, node, need) for node in where[: task.count]] if len(where) >= task.count else None

    def after(time, held):
        return [hold for hold in held if began[hold[0].id] + hold[0].limit_s > time]

    def overfull(held):
        return any(
            sum(n[r] for _, at, n in held if at == node) > size[r]
            for node, size in enumerate(sizes)
            for r in range(3)
        )

    began, held, queue = {}, [], []
    times = {job.submit_s for job in jobs}
    while times:
        times.remove(now := min(times))
        held = [hold for hold in held if began[hold[0].id] + hold[0].run_s > now]
        queue += [job for job in jobs if job.submit_s == now and place(job, [])]
        head = shadow = kept = None
        for waiting in list(queue):
            began[waiting.id] = now
            found = place(waiting, held)
            if found and head and overfull(after(shadow, held + found) + kept):
                if moved := place(head, after(shadow, held + found)):
                    kept = moved
                else:
                    found = place(waiting, held, after(shadow, held) + kept)
            if found:
                held += found
                queue.remove(waiting)
                times.add(now + waiting.run_s)
            elif not backfill:
                break
            elif not head:
                ends = sorted({began[job.id] + job.limit_s for job, _, _ in held})
                head, shadow = waiting, next(end for end in ends if place(waiting, after(end, held)))
                kept = place(head, after(shadow, held))
    return [began.get(job.id) for job in jobs]


@pytest.mark.parametrize("seed", range(40))
def test_fcfs_and_easy_follow_the_rules_on_mixed_nodes(seed):
    dice = random.Random(seed)
    sizes = [(dice.choice([2, 4]), dice.choice([8, 16]), dice.choice([0, 2])) for _ in range(4)]
    site = Site(tuple(hosts(1, *size).children[0] for size in sizes))
    counted = seed % 4 == 0  # These jobs need only cores, which takes the engine's other bookkeeping.
    jobs = []
    for number in range(40):
        length = dice.randint(1, 20)
        needs = () if counted else (dice.choice([1, 2]), dice.choice([0, 2, 7]), dice.choice([0, 0, 1]))
        tasks = (Tasks(dice.randint(1, 5), *needs),)
        jobs.append(Job(str(number), dice.randint(0, 90), tasks, length, length + dice.choice([0, 3, 30])))
    assert starts(run(jobs, site, "fcfs")) == by_the_book(jobs, sizes, backfill=False)
    assert starts(run(jobs, site, "easy")) == by_the_book(jobs, sizes, backfill=True)


@pytest.mark.parametrize("seed", range(10))
def test_easy_leaves_no_job_waiting_that_some_node_could_take_without_delaying_the_head(seed):
    dice = random.Random(seed)
    jobs = [job(n, n, dice.randint(1, 30), cores=dice.randint(1, 4)) for n in range(30)]
    result = run(jobs, hosts(3, cores=4))
    plan = [
        (each, start, nodes(result, each.id)[0][0]) for each, start in zip(jobs, starts(result), strict=True)
    ]
    for now in range(int(max(starts(result)))):
        running = [
            (node, j.cores, start + j.run_s) for j, start, node in plan if start <= now < start + j.run_s
        ]

        def room(time, holds):
            return [
                4 - sum(cores for at, cores, end in holds if at == node and end > time) for node in range(3)
            ]

        if waiting := [j for j, start, _ in plan if j.submit_s <= now < start]:
            head, *others = waiting
            shadow = min(end for _, _, end in running if max(room(end, running)) >= head.cores)
            for other, node in product(others, range(3)):
                tried = [*running, (node, other.cores, now + other.run_s)]
                assert min(room(now, tried)) < 0 or max(room(shadow, tried)) < head.cores


@pytest.mark.parametrize("seed", range(10))
def test_conservative_never_starts_a_job_later_for_those_that_come_after_it(seed):
    dice = random.Random(seed)
    jobs = [job(n, n, dice.randint(1, 30), dice.randint(1, 4), memory=dice.choice([1, 3])) for n in range(25)]
    site = Site((Node(count=2, processors=(Processor(cores=3),), memory_mb=7 if seed % 2 else None),))
    assert starts(run(jobs, site, "conservative"))[:12] == starts(run(jobs[:12], site, "conservative"))


@pytest.mark.parametrize("policy", ["haizea", "easy"])
def test_the_next_job_is_promised_a_slot_as_soon_as_the_promised_one_starts(policy):
    # Job 2 starts at 100 s. If job 3 got its slot only in a later pass, job 4 would take its nodes.
    jobs = [job(1, 0, 100, 3), job(2, 1, 100, 2), job(3, 2, 100, 3), job(4, 3, 500)]
    assert starts(run(jobs, 3, policy, backfill="aggressive")) == [0, 100, 200, 300]
