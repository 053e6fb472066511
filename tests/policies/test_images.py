from scheduler.model.workload import Image
from tests.making import column, job, run, segments, starts

# 125 MB at the default 100 Mbit/s take 10 s.
A, B, C = (Image(name, 125) for name in "abc")


def test_unicast_sends_an_image_to_each_task_and_multicast_once():
    jobs = [job(1, width=3, image=A)]
    assert segments(run(jobs, 3, "haizea", transfer="unicast"), 1) == [("transfer", 0, 30), ("run", 30, 130)]
    assert starts(run(jobs, 3, "haizea", transfer="multicast")) == [10]
    assert starts(run(jobs, 3, "haizea", transfer="multicast", transfer_time=4)) == [4]


def test_the_repository_sends_one_image_at_a_time():
    assert starts(run([job(1, image=A), job(2, image=B), job(3)], 3, "haizea", transfer="multicast")) == [
        10,
        20,
        0,
    ]


def test_a_job_joins_a_transfer_that_has_not_begun():
    jobs = [job(1, image=A), job(2, image=A), job(3, 5, image=A)]
    assert starts(run(jobs, 3, "haizea", transfer="multicast")) == [10, 10, 20]
    assert starts(run(jobs, 3, "haizea", transfer="multicast", join_transfers=False)) == [10, 20, 30]


def test_a_reservation_gets_its_image_as_late_as_possible_or_is_rejected():
    jobs = [job(1, image=A, start_s=100), job(2, image=B, start_s=100), job(3, image=C, start_s=9)]
    result = run(jobs, 3, "haizea", transfer="multicast")
    assert [segments(result, n)[0] for n in (1, 2)] == [("transfer", 90, 100), ("transfer", 80, 90)]
    assert "no time to send its image" in column(result, "reason")[2]


def waits(images, **settings):
    jobs = [job(n, 1000 * n, image=image) for n, image in enumerate(images)]
    return column(run(jobs, 1, "haizea", transfer="multicast", image_cache=True, **settings), "wait_s")


def test_a_cached_image_needs_no_transfer():
    assert waits([A, B, A, B]) == [10, 10, 0, 0]


def test_a_full_cache_drops_the_image_whose_last_use_ended_first():
    # Room for two: C pushes out B, which was used before A's second use.
    assert waits([A, B, A, C, A, B], cache_size=250) == [10, 10, 0, 10, 0, 10]


def test_an_image_that_does_not_fit_is_used_but_not_kept():
    assert waits([A, Image("big", 250), A, Image("big", 250)], cache_size=200) == [10, 20, 0, 20]


def test_an_image_in_use_is_not_dropped():
    # B arrives at 20 s, while job 1 still uses A, so B is not kept.
    jobs = [job(1, image=A), job(2, image=B), job(3, 1000, image=A), job(4, 2000, image=B)]
    result = run(jobs, 1, "haizea", transfer="multicast", image_cache=True, cache_size=125)
    assert column(result, "wait_s")[2:] == [0, 10]
