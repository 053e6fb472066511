import pytest

from tests import services


@pytest.fixture(scope="session")
def postgresql():
    with services.postgresql() as running:
        yield running


@pytest.fixture
def redis_server(tmp_path):
    with services.Redis(tmp_path) as running:
        yield running


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with services.SeaweedFS(tmp_path_factory.mktemp("s3")) as running:
        yield running
