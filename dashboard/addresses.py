"""The names by which this server is reached."""

import ipaddress
import socket
from urllib.parse import urlsplit

import psutil

EVERY_INTERFACE = ("0.0.0.0", "::")


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def url_for(host: str, port: int) -> str:
    """The address to give out for a server that listens there."""
    return f"http://{_in_url(socket.gethostname() if host in EVERY_INTERFACE else host)}:{port}"


def allowed_hosts(host: str, public_url: str) -> list[str]:
    names = {"localhost", "127.0.0.1", "::1", host, urlsplit(public_url).hostname or host}
    if host in EVERY_INTERFACE:
        names.add(socket.gethostname())
        for interface in psutil.net_if_addrs().values():
            names.update(own.address for own in interface if own.family in (socket.AF_INET, socket.AF_INET6))
    return sorted(map(_in_url, names))


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
