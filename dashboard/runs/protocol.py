"""What a worker and its own child process say to each other, pickled, over private pipes."""

import pickle
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, NamedTuple


class Task(NamedTuple):
    """The models are in our JSON."""

    workload: bytes
    site: bytes | None
    nodes: int | None
    tariff: bytes | None
    policy: str
    overrides: dict[str, Any]


class Progress(NamedTuple):
    done: int
    total: int


class Finished(NamedTuple):
    files: dict[str, bytes]
    summary: dict[str, Any]
    settings: dict[str, Any]
    work_done: float


class Refused(NamedTuple):
    message: str


class Broke(NamedTuple):
    message: str
    details: str


class Died(NamedTuple):
    """Stands for the reply that a child never sent."""

    exit_code: int


Reply = Progress | Finished | Refused | Broke | Died


def forward(pipe: IO[bytes], messages: SimpleQueue[Any]) -> None:
    """Until the pipe closes, which may be in the middle of a message."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(pipe))
