"""Each test builds a sound schedule, and then the same with one fault."""

import pytest

from scheduler.model.workload import Image
from tests.analysis.handmade import Plan, caught, job, node

HERE, THERE = (0, 1), (4, 5)  # A core of node 0, and one of node 1.
BASE, OTHER = Image("base", 100), Image("other", 100)


def suspended(*, back=HERE, without=None, migration="no", **wish):
    plan = Plan(node(count=2), job("a", **wish), migration=migration).run(
        "a", 0, 4, HERE, outcome="suspended"
    )
    for kind, start, cores in (("suspend", 4, HERE), ("resume", 20, back)):
        if kind != without:
            plan.hold("a", kind, start, start + 2, cores)
    return plan.run("a", 22, 28, back)


@pytest.mark.parametrize("wish", [{"preemptible": False}, {"immediate": True}, {"start_s": 0}])
def test_a_protected_job_that_is_suspended_or_requeued(wish):
    caught(suspended(deadline_s=28), suspended(**wish), "must not be preempted")
    requeued = Plan(node(), job("a", **wish)).run("a", 0, 4, HERE, outcome="requeued").run("a", 9, 19, HERE)
    caught(suspended(), requeued, "must not be preempted")


@pytest.mark.parametrize("kind", ["suspend", "resume"])
def test_a_suspension_that_skips_a_step(kind):
    caught(suspended(), suspended(without=kind), f"without a {kind} segment")


def test_a_job_requeued_after_a_resume_keeps_its_saved_work_and_must_resume_again():
    def plan():
        plan = (
            Plan(node(), job("a")).run("a", 0, 4, HERE, outcome="suspended").hold("a", "suspend", 4, 6, HERE)
        )
        return plan.hold("a", "resume", 8, 9, HERE).run("a", 9, 10, HERE, outcome="requeued")

    sound = plan().hold("a", "resume", 19, 20, HERE).run("a", 20, 26, HERE)
    caught(sound, plan().run("a", 20, 26, HERE), "without a resume segment")


def test_a_move_to_other_nodes_without_migration():
    caught(suspended(back=THERE, migration="yes"), suspended(back=THERE), "migration is off")
    assert suspended(back=THERE, migration="yes").result().summary["migrations"] == 1
    assert suspended(back=(1, 2)).result().summary["migrations"] == 0


@pytest.mark.parametrize("transfer", [(0, 5.5, 0, 2), (0, 5, 0, 1)])
def test_a_start_before_the_image_is_on_every_node(transfer):
    def plan(*sent):
        plan = Plan(
            node(count=2), job("a", tasks=2, image=BASE, immediate=not sent[1] % 1), transfer="multicast"
        )
        return plan.transfer("a", *sent).run("a", 5, 15, (3, 5))

    caught(plan(0, 5, 0, 2), plan(*transfer), "its image has not reached")


def test_another_jobs_copy_counts_only_with_a_cache_and_the_same_image():
    def plan(image, cache):
        plan = Plan(
            node(), job("a", image=BASE), job("b", image=image), transfer="unicast", image_cache=cache
        )
        return plan.transfer("a", 0, 5, 0, 1).run("a", 5, 15, HERE).run("b", 15, 25, HERE)

    caught(plan(BASE, True), plan(BASE, False), "job b starts on a node")
    caught(plan(BASE, True), plan(OTHER, True), "job b starts on a node")


@pytest.mark.parametrize(("image", "start"), [(BASE, 4), (OTHER, 0)])
def test_two_transfers_at_once_unless_they_are_one_joined(image, start):
    def plan(image, start):
        plan = Plan(node(count=2), job("a", image=BASE), job("b", image=image), transfer="multicast")
        plan.transfer("a", 0, 5, 0, 1).transfer("b", start, start + 5, 1, 2)
        return plan.run("a", 10, 20, HERE).run("b", 10, 20, THERE)

    caught(plan(BASE, 0), plan(image, start), "at once")
