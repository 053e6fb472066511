"""The worker's child processes. One that ended well is kept, so the next run need not wait for imports."""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue

import psutil

from dashboard.library.parcels import Delivery
from dashboard.runs.protocol import Broke, Call, Died, Progress, Recall, Reply, Task, forward

# A child that has grown past this is replaced, so that one large run does not count against the next.
KEEP_BELOW_MB = 300
NICENESS = 10
# Children run side by side, and their libraries' own threads would only get in each other's way.
ONE_THREAD = {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Child:
    def __init__(self, niceness: int = NICENESS) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "dashboard.runs.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=ONE_THREAD | dict(os.environ),
            process_group=0,  # Ctrl-C is for the worker, which first hands the run back.
        )
        with suppress(psutil.Error):  # Pages come first when cores are few.
            psutil.Process(self.process.pid).nice(niceness)
        self.busy = False
        self._replies: SimpleQueue[Reply] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout as pipe:
            forward(pipe, self._replies)
        self._replies.put(Died(self.process.wait()))

    def start(self, task: Task | Recall | Delivery | Call) -> None:
        assert self.process.stdin
        self.busy = True
        with suppress(BrokenPipeError):  # Its death arrives as the next reply.
            pickle.dump(task, self.process.stdin)
            self.process.stdin.flush()

    def reply(self, timeout_s: float) -> Reply | None:
        try:
            reply = self._replies.get(timeout=timeout_s)
        except Empty:
            return None
        self.busy = isinstance(reply, Progress | Broke | Died)  # After a fault it is not used again.
        return reply

    @property
    def resident_mb(self) -> float:
        try:
            return psutil.Process(self.process.pid).memory_info().rss / 2**20
        except psutil.NoSuchProcess:
            return 0

    def kill(self) -> None:
        assert self.process.stdin
        self.process.kill()
        self.process.wait()
        with suppress(BrokenPipeError):
            self.process.stdin.close()


class Pool:
    def __init__(self, niceness: int = NICENESS) -> None:
        self._niceness = niceness
        self.closing = threading.Event()
        self.in_use: set[Child] = set()
        self.last_taken = 0.0
        self._idle: list[Child] = []
        self._lock = threading.Lock()

    def warm(self) -> None:
        with self._lock:
            if not self._idle and not self.closing.is_set():
                self._idle.append(Child(self._niceness))

    @contextmanager
    def child(self) -> Iterator[Child]:
        with self._lock:
            self._idle = [child for child in self._idle if child.process.poll() is None]
            child = self._idle.pop() if self._idle else Child(self._niceness)
            self.in_use.add(child)
            self.last_taken = time.monotonic()
        try:
            yield child
        finally:
            self.in_use.remove(child)
            if child.busy or child.resident_mb > KEEP_BELOW_MB:
                child.kill()
                self.warm()
            else:
                with self._lock:
                    self._idle.append(child)

    def kill_idle(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().kill()


pool = Pool()
