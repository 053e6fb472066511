"""Real servers for tests, on loopback."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

RACKCAST = Path(sys.executable).with_name("rackcast")


def program(*names):
    """The path of the first of these that is installed; without any, the test is skipped."""
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


class Server:
    """`rackcast serve` on a free port, with its data and its log in a folder."""

    def __init__(self, folder, **environment):
        self.data = folder / "data"
        self.log = folder / "serve.log"
        self.environment = os.environ | environment

    def __enter__(self):
        command = [RACKCAST, "serve", "--port", "0", "--no-browser", "--data", self.data]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=self.environment)
        self.sign_in_url, self.url = wait_for(self._link).group(0, 1)
        return self

    def _link(self):
        assert self.process.poll() is None, self.log.read_text()
        return re.search(r"(http://[^/\s]+)/sign-in/\S+", self.log.read_text())

    def __exit__(self, *error):
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
