import pytest


@pytest.fixture
def base(web):
    """THREE_JOBS on four nodes, under EASY: waits of 0, 100 and 0 s."""
    from tests.dashboard_actions import ask, run_of, stored, work  # Django is not set up before.

    return work(run_of(ask(web, stored(web), name="Base")))
