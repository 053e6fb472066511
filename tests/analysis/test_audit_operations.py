from msgspec.structs import replace

from scheduler.model.workload import Tasks
from tests.analysis.handmade import CARD, Plan, caught, job, node


def test_a_user_past_a_limit_is_caught():
    def plan(second):
        jobs = job("a", user="u"), job("b", user="u")
        return (
            Plan(node(), *jobs, user_max_cores=1)
            .run("a", 0, 10, (0, 1))
            .run("b", second, second + 10, (1, 2))
        )

    caught(plan(10), plan(9), "user u has more than 1 cores at 9 s")


def test_a_job_in_a_standing_reservation_is_caught():
    def plan(start, queue=""):
        rule = "0 00:01-00:02 mon for queue:debug"
        return Plan(node(), job("a", queue=queue), standing_reservations=rule).run(
            "a", start, start + 10, (0, 1)
        )

    caught(plan(50), plan(51), "intrudes on a standing reservation")
    caught(plan(120), plan(7 * 86_400 + 119), "intrudes")
    caught(plan(60, "debug"), plan(60), "intrudes")


def test_only_checkpointed_work_counts_after_a_requeue():
    def plan(saved_s):
        loads = [{"end_s": 4}, {"start_s": 4}]
        lost = Plan(node(), job("a")).run("a", 0, 7, (0, 1), outcome="requeued", saved_s=saved_s, loads=loads)
        return lost.run("a", 7, 13, (0, 1))

    caught(plan(4), plan(0), "is done with work left")


def test_an_early_kill_needs_a_failure_of_one_of_the_jobs_own_nodes():
    def plan(failed):
        killed = Plan(node(count=2), job("a", limit_s=10)).run("a", 0, 5, (0, 1), outcome="killed")
        return killed.down(failed, 5, state="DOWN")

    caught(plan(0), plan(1), "was killed before its limit")


def test_a_capped_gpu_that_costs_no_time_is_caught():
    def plan(end):
        capped = Plan(node(gpus=(replace(CARD, slowdown=2),)), job("a", tasks=Tasks(gpus=1)))
        return capped.run("a", 0, end, (0, 1), placed=[(0, 1, 0, 1)], units=[(0, "gpu", 0, 1.0)], work_s=10)

    caught(plan(20), plan(10), "does not match its work")
