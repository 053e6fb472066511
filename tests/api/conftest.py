import pytest


@pytest.fixture
def api(owner):
    from tests.api.calling import Caller  # Django is not set up when this file is read.

    return Caller(owner)
