"""Fixtures for the dashboard: users in this process, and a real server with a browser beside it."""

import gc
import os
import shutil
import tempfile
from contextlib import ExitStack
from urllib.parse import urlsplit

import django
import pytest

from dashboard import installation
from tests import services
from tests.processes import Server, program

POSTGRESQL = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption(
        "--postgresql",
        action="store_true",
        help="Run only the tests that use a database, on a new PostgreSQL.",
    )
    parser.addoption("--without-server", action="store_true", help="Leave out the shared server's tests.")


def pytest_configure(config):
    # Tests never touch the data, database, queue or buckets of whoever runs them.
    for name in [name for name in os.environ if name.startswith(("RACKCAST_", "AWS_"))]:
        del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each of a hundred processes compiles all anew.
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    os.environ["AWS_CONFIG_FILE"] = os.environ["AWS_SHARED_CREDENTIALS_FILE"] = os.devnull
    os.environ["RACKCAST_DATA_DIR"] = folder = tempfile.mkdtemp(prefix="rackcast-test-")
    config.add_cleanup(lambda: shutil.rmtree(folder))
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        if config.getoption("postgresql"):
            try:
                config.stash[POSTGRESQL] = stack.enter_context(services.postgresql())
            except pytest.skip.Exception as missing:
                raise pytest.UsageError(f"--postgresql: {missing}") from None
            patch.setenv("RACKCAST_DATABASE_URL", config.stash[POSTGRESQL].new_database())
        installation.prepare()
        django.setup()
        config.add_cleanup(stack.pop_all().close)


def pytest_collection_modifyitems(config, items):
    gc.freeze()  # So that no collection walks all that is imported by now.
    if config.getoption("without_server"):
        items[:] = [item for item in items if "server" not in item.fixturenames]
    if config.getoption("postgresql"):
        used = {"db", "transactional_db", "server"}
        items[:] = [
            item for item in items if used & set(item.fixturenames) or item.get_closest_marker("django_db")
        ]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI a skipped test fails: {report.longrepr}"
    return report


@pytest.fixture
def owner(django_user_model, settings, tmp_path):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # For speed.
    settings.MEDIA_ROOT = tmp_path / "files"
    return django_user_model.objects.create(username="owner", is_superuser=True)


def _client(user):
    from django.test import Client

    client = Client()
    client.force_login(user)
    return client


@pytest.fixture
def web(owner):
    """Django's test client, signed in as the owner. `client` is signed out."""
    return _client(owner)


@pytest.fixture
def maker(owner):
    from dashboard.accounts import gate
    from dashboard.accounts.owned import Maker

    return Maker(owner, gate.first_membership(owner).project)


@pytest.fixture
def colleague(maker, django_user_model):
    """colleague(role) is a client, signed in as a new member of the owner's project who is named after it."""

    def join(role):
        user = django_user_model.objects.create(username=f"the-{role}")
        maker.project.members.create(user=user, role=role)
        return _client(user)

    return join


@pytest.fixture
def outsider(django_user_model):
    return _client(django_user_model.objects.create(username="outsider"))


@pytest.fixture
def example_run(web):
    """example_run(slug) clicks an example's Run button, does the worker's part, and gives the Run."""
    from tests.dashboard_actions import run_of, work

    return lambda slug: work(run_of(web.post(f"/examples/{slug}/run")))


@pytest.fixture(scope="session")
def server(tmp_path_factory, pytestconfig):
    """One `rackcast serve` for all browser tests."""
    postgresql = pytestconfig.stash.get(POSTGRESQL, None)
    database = postgresql.new_database() if postgresql else ""
    with Server(tmp_path_factory.mktemp("server"), RACKCAST_DATABASE_URL=database) as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    # The first is the same engine without the windows, which take much of a short test's time.
    path = program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    # Playwright keeps an event loop in this thread, which Django would take for async code of ours.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        expect.set_options(timeout=20_000)  # A busy machine is no fault.
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def new_page(browser, server):
    """new_page(**context options) is signed out. A console error or a request elsewhere fails the test."""
    contexts, problems = [], []

    def note_console(message):
        # Chromium logs a refused form's own status as an error.
        if message.type == "error" and "status of 422" not in message.text:
            problems.append(f"{message.text} at {message.location['url']}")

    def note_request(request):
        if request.url.startswith("http") and urlsplit(request.url).netloc != urlsplit(server.url).netloc:
            problems.append(f"a request to {request.url}")

    def open_page(**options):
        defaults = {"base_url": server.url, "viewport": {"width": 1280, "height": 900}}
        contexts.append(browser.new_context(**defaults | options))
        page = contexts[-1].new_page()
        page.on("console", note_console)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", note_request)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def page(new_page, server):
    """Signed in, on the home page."""
    page = new_page()
    page.goto(server.sign_in_url)
    return page
