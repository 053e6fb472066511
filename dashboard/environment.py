"""Reading the RACKCAST_ variables. An empty one is not set, and a bad one ends the program with its name."""

import os
import re
from difflib import get_close_matches
from importlib.util import find_spec
from ipaddress import ip_address
from urllib.parse import urlsplit

from scheduler.model import units
from scheduler.model.errors import InputError

NAMES = [
    f"RACKCAST_{name}"
    for name in """DATA_DIR HOST PUBLIC_URL PROXY SECRET_KEY DATABASE_URL REDIS_URL STORAGE_URL CONCURRENCY
    OPEN_SIGN_UP BIN_DAYS PLAIN_PYTHON MAX_UPLOAD_MB MAX_UNPACKED_MB MAX_DEPTH MAX_JOBS MAX_NODES
    MAX_SWEEP_RUNS MAX_RUN_SECONDS MAX_RUN_MEMORY_MB MAX_USER_RUNS MAX_USER_STORAGE_MB""".split()  # noqa: SIM905
]


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def flag(name: str) -> bool:
    try:
        return units.parse_flag(text(name) or "no", name)
    except InputError as error:
        raise SystemExit(str(error)) from None


def url(name: str, pattern: str, example: str, extra: tuple[str, str] | None = None) -> str:
    """`extra` is a module that its use needs, and our extra that brings it. The message shows no password."""
    scheme, colon, rest = text(name).partition(":")
    if not (value := scheme.lower() + colon + rest):
        return ""
    try:
        sound = re.fullmatch(pattern, value) and urlsplit(value).port != 0
    except ValueError:
        sound = False
    if not sound:
        raise SystemExit(f"{name} must be like {example}")
    if extra and not find_spec(extra[0]):
        raise SystemExit(f"{name} needs {extra[0]}; install Rackcast with its extra [{extra[1]}]")
    return value


def proxy(name: str) -> str:
    """In the spelling that a connection's address has, since the two are compared as text."""
    try:
        return value if (value := text(name)) in ("", "*") else str(ip_address(value))
    except ValueError:
        raise SystemExit(f"{name} must be one IP address, such as 10.0.0.5, or * for any") from None


def key(name: str) -> str:
    if 0 < len(text(name)) < 50:
        raise SystemExit(f"{name} must have 50 or more random characters")
    return text(name)


def misspelt() -> list[str]:
    """A warning for each. They are not refused, since a container platform may set some of its own."""
    return [
        f"{name} is ignored, as there is no such variable."
        + "".join(f" Did you mean {close}?" for close in get_close_matches(name.upper(), NAMES, 1, 0.8))
        for name in sorted(os.environ)
        if name.upper().startswith("RACKCAST_") and name not in NAMES
    ]
