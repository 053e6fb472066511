"""`rackcast serve` and `rackcast worker`. Each is one process, and only simulations run outside it.

Modules that define or use models are imported inside functions, once Django has been set up.
"""

import os
import signal
import socket
import threading
import webbrowser

import click
import django
import redis
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import DatabaseError, connection
from waitress.server import create_server

from dashboard import addresses, installation


def serve(host: str, port: int, *, open_browser: bool) -> None:
    listener = _listen(host, port)
    os.environ["RACKCAST_HOST"] = host
    if not os.environ.get("RACKCAST_PUBLIC_URL"):
        os.environ["RACKCAST_PUBLIC_URL"] = addresses.url_for(host, listener.getsockname()[1])
    _set_up()
    call_command("migrate", verbosity=0)
    from dashboard.accounts import signin

    server = create_server(
        get_wsgi_application(),
        sockets=[listener],
        threads=8,
        # Room above the limit, so that the upload page can name the file that is too large.
        max_request_body_size=max(1024, 2 * settings.MAX_UPLOAD_MB) * 2**20,
    )
    threading.Thread(target=server.run, name="web", daemon=True).start()
    link = signin.link(signin.owner())
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
    _work_until_stopped(
        f"Rackcast is running. Sign in with this link, and keep it to yourself:\n\n  {link}\n"
    )


def work() -> None:
    _set_up()
    if "runs_run" not in connection.introspection.table_names():
        raise click.ClickException(
            f"There is no Rackcast database for {settings.DATA_DIR} yet. Start `rackcast serve` first, "
            "and give the worker the same --data and RACKCAST_ variables."
        )
    _work_until_stopped("The worker is waiting for runs.")


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise click.ClickException(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --port or --host."
        ) from None


def _set_up() -> None:
    """Start Django, and refuse to go on with a set-up that would fail at the first run."""
    try:
        installation.prepare()
        django.setup()
        connection.ensure_connection()
        if settings.REDIS_URL:
            redis.from_url(settings.REDIS_URL, socket_connect_timeout=5).ping()
    except OSError as error:
        raise click.ClickException(f"Cannot use the data folder: {error}. Choose another --data.") from None
    except (ImproperlyConfigured, DatabaseError, ValueError) as error:
        raise click.ClickException(f"Cannot start: {error}. Check the RACKCAST_ variables.") from None
    except redis.RedisError as error:
        raise click.ClickException(
            f"Cannot reach Redis: {error} Start it, or unset RACKCAST_REDIS_URL to do without."
        ) from None


def _work_until_stopped(greeting: str) -> None:
    from dashboard.runs import worker

    # The handler only appends: it interrupts this thread anywhere, so it must not take a lock.
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, frame: received.append(number))
    with worker.running() as consumer:
        click.echo(f"{greeting}\nData is kept in {settings.DATA_DIR}. Press Ctrl-C to stop.")
        while not received and consumer.is_alive():
            consumer.join(0.1)
    if not received:
        raise click.ClickException("The worker stopped by itself; the log above says why.")
