"""What holds under every preset, with any two features on. `-m slow` tries each pair under each preset."""

from itertools import product

import pytest
from msgspec.structs import replace

from scheduler import Job, Tasks, simulate
from scheduler.simulation import prepare
from tests.policies.campus import LAST_SUBMIT, PAIRS, PRESETS, campus, history, node

# Every pair of features, and every feature under the presets that queue differently.
MAIN = ["easy", "fcfs", "conservative", "haizea", "moab", "green"]
QUICK = [((MAIN * 3 + PRESETS)[number % 31], pair) for number, pair in enumerate(PAIRS)]
CASES = [pytest.param(case, id=" ".join([case[0], *case[1]])) for case in QUICK] + [
    pytest.param(case, id=" ".join([case[0], *case[1]]), marks=pytest.mark.slow)
    for case in product(PRESETS, PAIRS)
    if case not in QUICK
]
WEEK = 7 * 86_400
# Three nodes of 240 W, one of 400 W, two of 740 W with their GPUs, and one of 160 W.
FULL_LOAD = 3 * 240 + 400 + 2 * 740 + 160


class Case:
    def __init__(self, preset, features):
        self.scenario = campus(0, preset, *features)
        self.settings = prepare(**self.scenario).settings
        self.jobs, self.nodes = self.scenario["workload"].jobs, self.scenario["site"].children
        self.history = history(self.scenario)

    def with_(self, **changes):
        return history(self.scenario, **changes)

    def uses(self, *settings):
        return any(self.scenario["settings"].get(name) for name in settings)

    @property
    def shares(self):
        """Do the jobs of all partitions draw on something besides nodes?"""
        shared = "power_cap", "user_max_jobs", "transfer", "fairshare_targets", "standby_nodes"
        # Slurm has one set of timers for all.
        return self.uses(*shared) or self.settings.placement == "draw" or self.settings.policy == "slurm"


@pytest.fixture(scope="module", params=CASES)
def case(request):
    return Case(*request.param)


def test_the_features_combine_and_energy_adds_up(case):
    summary = simulate(**case.scenario).summary
    parts = summary["jobs_energy_j"] + summary["idle_energy_j"] + summary["overhead_energy_j"]
    assert parts == pytest.approx(summary["energy_j"])
    assert summary["peak_power_w"] <= (case.settings.power_cap or FULL_LOAD) + 1e-6


def test_what_never_binds_changes_nothing(case):
    given = case.settings
    loose = {
        "power_cap": FULL_LOAD,
        "user_max_jobs": 100,
        "user_max_cores": 1000,
        "node_mtbf": "100000d",
        "outages": "all at 900d for 1h",
        "standing_reservations": "all 08:00-18:00 sat",
        "triggers": "gpu_temp > 150 requeue; gpu_util > 50 record",
        "power_down_after": "100d",
    }
    loose = {name: value for name, value in loose.items() if getattr(given, name) in (None, "")}
    if all(job.kind == "best-effort" for job in case.jobs):
        loose["preemption"] = "deadlines"
    if given.suspension == "none" and given.placement != "greedy":  # Haizea then chooses other hosts.
        loose |= {"suspension": "all", "threshold": "100d"}
    assert case.with_(**loose) == case.history


def before(history, time):
    return {id: [(s[0], s[1], s[3]) for s in parts[1:] if s[1] < time] for id, parts in history.items()}


def test_nothing_later_changes_what_came_earlier(case):
    time = LAST_SUBMIT / 2 + 5
    odd = Job("odd", time, (Tasks(2, 0.5, 3333, 0.25), Tasks(cores=3)), 100, hosts=("gpu", "thin_1"))
    earlier = [job for job in case.jobs if job.submit_s < time]
    changed = before(case.with_(jobs=[*earlier, odd]), time)
    assert changed.pop("odd") == []
    assert changed == {id: parts for id, parts in before(case.history, time).items() if id in changed}


def test_a_job_that_can_never_fit_blocks_nobody(case):
    wide = Job("wide", 105, (Tasks(2, 8),), 100, queue="a")
    assert case.with_(jobs=[wide, *case.jobs]) == case.history | {"wide": ["rejected"]}


def test_partitions_do_not_affect_each_other_and_nor_does_a_node_that_no_job_may_use(case):
    if not case.shares:
        own = [job for job in case.jobs if job.queue == "a"]
        assert case.with_(jobs=own) == {job.id: case.history[job.id] for job in own}
    spare = node("spare", 1, 16, 64_000, "none", gpus=4, speed=0.25)
    jobs = [replace(job, reference_speed=1) for job in case.jobs]
    # An idle node is one of the standby pool, draws power, and can be drawn.
    if not (case.uses("power_cap", "standby_nodes") or case.settings.placement == "draw"):
        assert case.with_(jobs=jobs, nodes=[*case.nodes, spare]) == case.with_(jobs=jobs)


def test_a_protected_job_is_never_delayed_by_those_behind_it(case):
    # With limits that are true, no surprises and a fixed order, the first job that waits keeps its start.
    calm = {"outages": "", "node_mtbf": "", "triggers": "", "order": "submit", "shift": "off"}
    calm["backfill"] = "easy" if case.settings.backfill == "greedy" else case.settings.backfill
    jobs = [replace(job, limit_s=job.run_s, after=None) for job in case.jobs if job.kind == "best-effort"]
    jobs = sorted([replace(job, user=job.id) for job in jobs], key=lambda job: job.submit_s)
    whole = case.with_(jobs=jobs, **calm)

    def start(history, job):
        return next((part[1] for part in history[job.id][1:] if part[0] == "run"), 0)

    heads = [
        at
        for at, job in enumerate(jobs)
        if start(whole, job) > job.submit_s >= max((start(whole, other) for other in jobs[:at]), default=0)
    ]
    # Slurm's main scheduler does not consult the slots, and those are rounded.
    protects = case.settings.placement != "draw" and case.settings.policy != "slurm"
    for at in heads[:3] if protects and case.settings.suspension == "none" else ():
        assert start(whole, jobs[at]) <= start(case.with_(jobs=jobs[: at + 1], **calm), jobs[at])


def test_shifting_all_times_changes_nothing(case):
    def later(job):
        times = {name: getattr(job, name) for name in ("submit_s", "start_s", "deadline_s")}
        return replace(job, **{name: time + WEEK for name, time in times.items() if time is not None})

    outages = case.settings.outages.replace("at 300", f"at {WEEK + 300}").replace(
        "at 350", f"at {WEEK + 350}"
    )
    moved = case.with_(jobs=map(later, case.jobs), outages=outages)
    for parts in moved.values():
        parts[1:] = [(kind, round(a - WEEK, 6), round(b - WEEK, 6), nodes) for kind, a, b, nodes in parts[1:]]
    assert moved == case.history


def test_other_ways_to_write_the_same_change_nothing(case):
    users = {"u": "u", "v": "zed", "w": "abe"}  # A standing reservation names the first.
    jobs = [replace(job, user=users[job.user], queue="all") for job in case.jobs]
    apart = [
        replace(each, name=f"n{99 - 9 * at - copy}", count=1, partitions=("all",), memory_mb=1e9)
        for at, each in enumerate(case.nodes)
        for copy in range(each.count)
    ]
    plain = [replace(each, partitions=(), memory_mb=None) for each in case.nodes]
    assert case.with_(jobs=jobs, nodes=apart) == case.with_(nodes=plain)
