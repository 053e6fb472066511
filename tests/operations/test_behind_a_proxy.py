"""The set-up that docs/deployment.md describes, with that page's own nginx configuration."""

import os
import re
import subprocess
import sys
from pathlib import Path

from django.templatetags.static import static

from tests.processes import Process, Server, free_ports, program
from tests.visitor import Visitor

ROOT = Path(__file__).parents[2]


def test_djangos_deployment_check_is_clean(tmp_path, postgresql, redis_server, monkeypatch):
    monkeypatch.delenv("DJANGO_ALLOW_ASYNC_UNSAFE", raising=False)  # The browser fixture sets it.
    variables = {
        "RACKCAST_DATA_DIR": str(tmp_path),
        "RACKCAST_PUBLIC_URL": "https://rackcast.example.org",
        "RACKCAST_DATABASE_URL": postgresql.new_database(),
        "RACKCAST_REDIS_URL": redis_server.url,
    }
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--database", "default"]
    said = subprocess.check_output(command, env=os.environ | variables, text=True)
    assert said == "System check identified no issues (0 silenced).\n"


def nginx(folder, port, server):
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    names = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = [program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    site = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text("utf-8"), re.DOTALL)[1]
    for documented, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "http://127.0.0.1:8000": server.url,
        "/etc/ssl/rackcast": str(folder),
    }.items():
        assert documented in site
        site = site.replace(documented, ours)
    scratch = "".join(
        f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr notice;"
        f"events {{}} http {{ {scratch} {site} }}"
    )
    command = [program("nginx", "/usr/sbin/nginx"), "-e", "stderr", "-p", folder, "-c", "nginx.conf"]
    return Process(command, folder / "nginx.log", "getrlimit"), str(certificate)


def test_signing_in_uploading_and_running_work_over_https(tmp_path):
    [port] = free_ports()
    server = Server(tmp_path, RACKCAST_PUBLIC_URL=f"https://127.0.0.1:{port}")
    proxy, certificate = nginx(tmp_path, port, server)
    with proxy, server:
        visitor = Visitor(server, certificate)
        visitor.check(run := visitor.start(visitor.upload(), 8), 8)
        page = visitor.get(f"/runs/{run}")  # Without its slash, so that it is a redirect.
        assert page.url == f"https://127.0.0.1:{port}/runs/{run}/"
        assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
        assert {cookie.secure for cookie in visitor.session.cookies} == {True}
        assert visitor.get(static("rackcast.css")).ok
        assert visitor.upload(jobs=30_000)  # Past nginx's default limit of 1 MB.
