"""`rackcast serve` and `rackcast worker`. Each is one process, and only simulations run outside it.

Modules that define or use models are imported inside functions, once Django has been set up.
"""

import gc
import os
import signal
import socket
import threading
import webbrowser
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from typing import Any

import click
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection
from waitress.server import create_server

from dashboard import addresses
from dashboard.operations import schema, startup


def serve(host: str, port: int, *, open_browser: bool, with_worker: bool) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, on cores that pages need.
    listener = _listen(host, port)
    os.environ["RACKCAST_HOST"] = host
    if not os.environ.get("RACKCAST_PUBLIC_URL"):
        os.environ["RACKCAST_PUBLIC_URL"] = addresses.url_for(host, listener.getsockname()[1])
    startup.set_up()
    startup.need_broker()
    schema.upgrade()
    from dashboard.accounts import signin
    from dashboard.runs import worker

    application = get_wsgi_application()
    import_module(settings.ROOT_URLCONF)  # With every view, so that the first click does not wait for them.
    gc.freeze()  # Or every full collection walks them again, while all requests wait.
    server = create_server(
        application,
        sockets=[listener],
        threads=8,
        # Room above the limit, so that the upload page can name the file that is too large.
        max_request_body_size=max(1024, 2 * settings.MAX_UPLOAD_MB) * 2**20,
        **_proxy(),
    )
    web = threading.Thread(target=server.run, name="web", daemon=True)
    web.start()
    link = signin.link(signin.owner())
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
    _until_stopped(
        f"Rackcast is running. Sign in with this link, and keep it to yourself:\n\n  {link}\n",
        worker.running() if with_worker else nullcontext(web),
    )


def work() -> None:
    startup.set_up()
    startup.need_broker()
    startup.need_database()
    if schema.pending():
        raise click.ClickException(
            "The database is not ready for this version. Start `rackcast serve` first."
        )
    from dashboard.runs import worker

    _until_stopped("The worker is waiting for runs.", worker.running())


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise click.ClickException(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --port or --host."
        ) from None


def _proxy() -> dict[str, Any]:
    """With an https address every request has come through a proxy, whatever headers that sends."""
    trust = {"trusted_proxy": settings.PROXY, "trusted_proxy_headers": {"x-forwarded-for"}}
    return {"url_scheme": "https" if settings.HTTPS else "http", **(trust if settings.PROXY else {})}


def _until_stopped(greeting: str, working: AbstractContextManager[threading.Thread]) -> None:
    # The handler only appends: it interrupts this thread anywhere, so it must not take a lock.
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, frame: received.append(number))
    with working as thread:
        click.echo(f"{greeting}\n{_places()} Press Ctrl-C to stop.")
        while not received and thread.is_alive():
            thread.join(0.1)
    if not received:
        raise click.ClickException("Rackcast stopped by itself; the log above says why.")


def _places() -> str:
    database = "PostgreSQL" if connection.vendor == "postgresql" else settings.DATA_DIR
    places = dict.fromkeys(map(str, [database, settings.STORAGE_URL or settings.DATA_DIR]))
    return f"Data is kept in {' and '.join(places)}."
