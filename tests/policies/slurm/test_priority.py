import pytest

from scheduler.analysis import waiting
from tests.making import starts
from tests.policies.slurm.twin import HOUR, conf, order, run, task

QOS = "Name|Priority|UsageFactor\nnormal|10|1\nhigh|40|1\ncheap|0|0.1\n"
TREE = """Cluster - 'lab'
Parent - 'root'
Account - 'art':Fairshare=1:Priority=2
Account - 'bio':Fairshare=3:Priority=8
Parent - 'art'
User - 'ann':Fairshare=1
User - 'abe':Fairshare=1
Parent - 'bio'
User - 'bea':Fairshare=1
User - 'bob':Fairshare=3
"""
ACCOUNTS = {"ann": "art", "abe": "art", "bea": "bio", "bob": "bio"}


def by(user, id, submit=0, run=100, **fields):
    return task(id, submit, run, user=user, account=ACCOUNTS[user], **fields)


def usage(**used):
    rows = "".join(f"{ACCOUNTS[user]}|{user}|{amount}\n" for user, amount in used.items())
    return f"Account|User|RawUsage\n{rows}"


def factors(tree=TREE, flags="", **used):
    jobs = [by(user, user, cores=1) for user in ACCOUNTS]
    result = run(jobs, conf(), tree, usage(**used), PriorityWeightFairshare=10_000, PriorityFlags=flags)
    return [waiting.priority(result, row).get("fairshare", 0) for row in range(4)]


def test_priority_is_the_sum_of_each_factor_times_its_weight():
    weights = {
        "Age": 1000,
        "JobSize": 800,
        "Partition": 300,
        "QOS": 400,
        "Assoc": 100,
        "TRES": "CPU=80,Mem=64",
    }
    lines = [f"PriorityWeight{name}={weight}" for name, weight in weights.items()]
    site = conf(2, *lines, "PriorityMaxAge=20", "PartitionName=top Nodes=n1 PriorityJobFactor=3")
    jobs = [
        task("a", 0, 700, nodes=2, qos="high"),
        by("ann", "b", 0, cores=2, memory=4000, qos="normal", options="nice=7"),
    ]
    # It starts at 700 s with the age that it had at 600 s; it asks for 1 of 2 nodes, 2 of 8 CPUs, 4 of 16 GB.
    expected = {"age": 500, "size": 300, "partition": 100, "qos": 100, "association": 25, "tres": 36}
    assert waiting.priority(run(jobs, site, QOS, TREE), 1) == {"priority": 1054, **expected, "nice": -7}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "xabc"),
        ({"PriorityWeightJobSize": 1000}, "xbac"),
        ({"PriorityWeightJobSize": 1000, "PriorityFavorSmall": "yes"}, "xcab"),
        ({"PriorityWeightJobSize": 100_000, "PriorityFlags": "SMALL_RELATIVE_TO_TIME"}, "xcab"),
        ({"PriorityWeightQOS": 1000}, "xcab"),
        ({"PriorityWeightQOS": 1000, "PriorityType": "basic"}, "xabc"),
        ({"PriorityWeightQOS": 1000, "qos:normal.Priority": 50}, "xabc"),
    ],
)
def test_a_weight_changes_the_order(settings, expected):
    jobs = [task("x", cores=8), task("a", 1, cores=6, limit=HOUR), task("b", 2, cores=8, limit=9 * HOUR)]
    jobs.append(task("c", 3, cores=5, qos="high"))
    assert order(run(jobs, conf().replace("CPUs=4", "CPUs=8"), QOS, settings=settings)) == expected


def test_a_tier_goes_before_any_priority():
    site = conf(1, "PriorityWeightQOS=1000", "PartitionName=top Nodes=n1 PriorityTier=2")
    assert order(run([task("x"), task("a", 1, qos="high"), task("b", 2, queue="top")], site, QOS)) == "xba"


@pytest.mark.parametrize(("period", "expected"), [(1, "xab"), (5, "xba")])
def test_priority_is_stale_between_calculations(period, expected):
    # By 240 s, a has 400 from its age, and b has 300 from its QOS. At 0 s, a had nothing.
    jobs = [task("x", 0, 250), task("a", 1, qos="cheap"), task("b", 245, qos="high")]
    lines = "PriorityWeightAge=1000", "PriorityMaxAge=10", "PriorityWeightQOS=300"
    site = conf(1, *lines, f"PriorityCalcPeriod={period}")
    assert order(run(jobs, site, QOS)) == expected


def test_fair_tree_ranks_accounts_and_then_their_users():
    # Shares over usage: art 0.25 / 0.1, bio 0.75 / 0.9. In bio: bea 0.25 / 0.1, bob 0.75 / 0.9.
    assert factors(ann=90, abe=10, bea=90, bob=810) == [7500, 10_000, 5000, 2500]


def test_users_who_tie_share_a_rank():
    assert factors(ann=0, abe=0, bea=50, bob=0) == [10_000, 10_000, 2500, 5000]


def test_a_user_with_its_parents_share_is_first_in_the_account():
    tree = TREE.replace("'ann':Fairshare=1", "'ann':Fairshare=parent")
    assert factors(tree, ann=90, abe=10, bea=90, bob=810)[:2] == [10_000, 7500]


def test_the_classic_formula_blends_a_users_usage_with_the_accounts():
    # ann: U = 0.09 + (0.1 - 0.09) / 2, S = 0.125. bob: U = 0.81 + (0.9 - 0.81) * 0.75, S = 0.5625.
    ann, _, _, bob = factors(flags="NO_FAIR_TREE", ann=90, abe=10, bea=90, bob=810)
    assert (ann, bob) == (int(10_000 * 2 ** (-0.095 / 0.125)), int(10_000 * 2 ** (-0.8775 / 0.5625)))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "ab"),  # abe has used 4,000 core-seconds, and ann 3,000.
        ({"PriorityDecayHalfLife": 10}, "ba"),  # His were a day ago.
        ({"PriorityUsageResetPeriod": "DAILY"}, "ba"),
        ({"qos:cheap.UsageFactor": 0.5}, "ba"),
        ({"partition:batch.TRESBillingWeights": "CPU=1,Mem=1G"}, "ba"),  # Hers count 3,000 + 2,250.
        ({"partition:batch.TRESBillingWeights": "CPU=1,Mem=1G", "PriorityFlags": "MAX_TRES"}, "ab"),
        ({"user:abe.Fairshare": 2}, "ba"),
    ],
)
def test_usage_is_billed_decays_and_is_reset(settings, expected):
    day = 24 * HOUR
    jobs = [by("abe", "1", 0, 1000, qos="cheap"), by("ann", "2", day, 750, memory=3072)]
    jobs += [by("bea", "3", day + 1, 600), by("ann", "a", day + 2), by("abe", "b", day + 2)]
    site = conf(1, "PriorityWeightFairshare=1000")
    result = run(jobs, site, TREE, QOS.replace("0.1", "1"), settings=settings)
    assert order(result)[3:] == expected


def test_a_job_gains_no_age_past_the_limit_on_that():
    site = conf(1, "PriorityWeightAge=1000", "PriorityMaxAge=20", "PriorityCalcPeriod=1")
    jobs = [by("bob", "x", 0, 600), by("ann", "a", 1), by("ann", "b", 2), by("abe", "c", 120)]
    assert order(run(jobs, site, TREE)) == "xabc"
    assert order(run(jobs, site, TREE, settings={"user:ann.MaxJobsAccrue": 1})) == "xacb"


def test_a_year_of_a_short_half_life_does_not_overflow():
    jobs = [by("ann", "a", 0, 60), by("abe", "b", 365 * 24 * HOUR, 60)]
    result = run(jobs, conf(1, "PriorityWeightFairshare=1000", "PriorityDecayHalfLife=1"), TREE)
    assert starts(result) == [0, 365 * 24 * HOUR]
    assert result.schedule.shares["usage"].is_finite().all()
