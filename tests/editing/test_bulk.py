import pytest

from scheduler.editing import bulk, profile, query, selection
from scheduler.figures.view import View
from scheduler.model.errors import InputError
from scheduler.model.site import Site
from scheduler.model.workload import After, Job, Parent, Tasks, Workload

SITE = Site.of_nodes(10)
# 2 x 100 + 4 x 200 + 8 x 125 (it is killed there) = 2,000 core-seconds, over 400 s of arrivals.
LOG = Workload(
    (
        Job("1", 100, (Tasks(2),), 100, 600, user="genomics"),
        Job("2", 300, (Tasks(4),), 200, user="Climate", start_s=900, after=After((Parent("1"),))),
        Job("10", 500, (Tasks(2, 4, gpus=1),), 4000, 125, user="genomics", name="big run"),
    ),
    epoch_s=1000,
)


def column(workload, name):
    return [getattr(job, name) for job in workload.jobs]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("", "1 2 10"),
        ("user=climate", "2"),
        ("User != climate cores>=8", "10"),
        ("run > 1 h 5 min gpus=2", "10"),
        ("run<=200s arrival>2m", "2"),
        ('limit=""', "2"),
        ("limit<1h", "1 10"),
        ('"big run"', "10"),
        ("GENO", "1 10"),
        ("kind=reservation parents=1", "2"),
    ],
)
def test_a_filter_finds_jobs(text, ids):
    assert [job.id for job in query.matching(LOG, text)] == ids.split()


@pytest.mark.parametrize("text", ["colour=red", "run>soon", "user>a", "run>", "a " * 13])
def test_a_filter_that_is_not_understood_is_refused_rather_than_ignored(text):
    with pytest.raises(InputError) as refusal:
        query.matching(LOG, text)
    assert refusal.value.field == "filter"


@pytest.mark.parametrize(("by", "ids"), [("-id", "10 2 1"), ("limit_s", "10 1 2"), ("-limit_s", "1 10 2")])
def test_numbers_sort_as_numbers_and_blanks_come_last(by, ids):
    assert [job.id for job in query.ordered(LOG.jobs, by)] == ids.split()


def test_a_shift_moves_every_date_of_the_chosen_jobs_but_not_below_zero():
    moved, _ = bulk.shift(LOG, LOG.jobs[1:], -250)
    assert (column(moved, "submit_s"), column(moved, "start_s")) == ([100, 50, 250], [None, 650, None])
    with pytest.raises(InputError, match="job 1 to before time zero"):
        bulk.shift(LOG, LOG.jobs, -250)


def test_scaling_reaches_the_target_load():
    assert profile.offered_load(LOG.jobs, SITE) == 2000 / (10 * 400)
    scaled, said = bulk.scale(LOG, LOG.jobs, SITE, 80)
    assert column(scaled, "submit_s") == [100, 225, 350]
    assert (scaled.jobs[1].start_s, scaled.jobs[1].after) == (825, LOG.jobs[1].after)
    assert "from 50% to 80%" in said


def test_a_cut_keeps_dates_and_tells_of_lost_parents():
    cut, said = bulk.cut(LOG, LOG.jobs, 300, 500, rebase=True)
    assert [(job.id, job.submit_s, job.start_s, job.after) for job in cut.jobs] == [("2", 0, 600, None)]
    assert cut.epoch_s == 1300
    assert "1 job waited for what was deleted" in said


def test_exact_estimates_tell_of_jobs_that_are_no_longer_killed():
    exact, said = bulk.exact(LOG, LOG.jobs)
    assert column(exact, "limit_s") == [100, 200, 4000]
    assert "1 job had a limit below" in said


def test_repeats_get_new_ids_and_wait_for_their_own_parents():
    repeated, _ = bulk.repeat(LOG, LOG.jobs[:2], 2, 1000)
    assert column(repeated, "id")[3:] == ["11", "12", "13", "14"]
    assert column(repeated, "submit_s")[3:] == [1100, 1300, 2100, 2300]
    assert repeated.jobs[-1].after == After((Parent("13"),))
    with pytest.raises(InputError, match="more than 1,000,000 jobs"):
        bulk.repeat(LOG, LOG.jobs, 400_000, 1)


def test_a_renamed_job_keeps_its_children():
    renamed, _ = bulk.set_field(LOG, selection.chosen(LOG, ["1"]), "id", "first")
    assert renamed.jobs[1].after == After((Parent("first"),))


def test_a_merge_says_which_ids_changed():
    merged, said = bulk.merge_in(LOG, LOG)
    assert (len(merged.jobs), "like 2:10" in said) == (6, True)


def test_the_profile_counts_each_job_once_and_draws_the_demand():
    found = profile.profile(LOG, SITE, View())
    assert (found.facts["Offered load"], found.facts["Median run time"]) == ("50%", "3 min 20 s")
    assert [sum(counts.values()) for counts in found.histograms.values()] == [3] * 4
    assert found.histograms["Cores"] == {"≤ 1": 0, "≤ 2": 1, "≤ 4": 1, "≤ 8": 1}
    used = found.histograms["Share of the limit used"]
    assert (used["≤ 20%"], used["over"], used["no limit"]) == (1, 1, 1)
    demand = found.figures["cores"]["data"][0]
    assert (demand["x"], demand["y"][:-1]) == ([100, 200, 500, 625, 900, 1100], [2, 0, 8, 0, 4])
