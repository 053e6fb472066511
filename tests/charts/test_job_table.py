import pytest
from django.template.loader import render_to_string

from dashboard.charts import table
from scheduler.model.site import Site
from scheduler.model.workload import Job, Tasks, Workload
from scheduler.simulation import simulate


@pytest.fixture(scope="module")
def result():
    """Job n arrives at n and runs for n seconds, but job 7 is too wide. Every tenth is one team's."""
    jobs = tuple(
        Job(str(n), n, (Tasks(99 if n == 7 else 1),), run_s=n, user="<i>Vision" if n % 10 == 0 else "ops")
        for n in range(1, 46)
    )
    return simulate(Workload(jobs), Site.of_nodes(45))


def ids(result, **query):
    return [int(cells[0][1]) for cells in table.context(result, table.Query(**query))["rows"]]


def test_pages_hold_twenty_jobs_and_end_at_the_last(result):
    assert ids(result, page=2) == list(range(21, 41))
    assert ids(result, page=99) == list(range(41, 46))


def test_ids_that_are_numbers_sort_as_numbers(result):
    assert ids(result, sort="-job_id") == list(range(45, 25, -1))


@pytest.mark.parametrize("sort", ["start_s", "-start_s"])
def test_a_job_without_a_value_sorts_last_either_way(result, sort):
    assert ids(result, sort=sort, page=3)[-1] == 7


def test_filters_ignore_case_and_keep_the_order(result):
    assert ids(result, q=" vision ", sort="-run_s") == [40, 30, 20, 10]
    assert ids(result, state="rejected") == [7]
    assert ids(result, q=".*") == []


def test_a_users_markup_stays_text(result):
    assert "&lt;i&gt;Vision" in render_to_string("charts/table.html", table.context(result, table.Query()))
