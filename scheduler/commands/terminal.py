"""What the commands share: how they report errors, notes and progress."""

import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import click

from scheduler.model.errors import AuditError, InputError


def path(text: str) -> Path:
    if not text:  # As from a shell variable that is not set. Path would make it this folder.
        raise ValueError("it is empty")
    return Path(text)


def spare(inputs: Iterable[Path | None], outputs: Iterable[Path]) -> None:
    """Refuse to write over an input."""
    for out, given in product(outputs, filter(None, inputs)):
        if out.exists() and given.exists() and out.samefile(given):
            raise InputError("this is an input; write somewhere else", file=str(out))


class Command(click.Command):
    """Bad input exits 2 with its place and cause, and no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        # We multiply no matrices, and its idle threads spin.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Looking for plug-ins of pydantic reads the metadata of every installed package.
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
        # Jobs hold no cycles, and tracing millions of them again and again is a fifth of a run.
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().invoke(ctx)
        except InputError as error:
            say(f"rackcast: {error}", err=True)
        except OSError as error:
            if not error.filename:
                raise
            say(f"rackcast: {error.filename}: {error.strerror}", err=True)
        except AuditError as error:
            say(f"rackcast: {error}", err=True)
            ctx.exit(1)
        finally:
            if collecting:
                gc.freeze()  # Or the interpreter traces it all once more as it exits.
                gc.enable()
        ctx.exit(2)


def say(text: str = "", err: bool = False) -> None:
    """Print, with control characters spelt out: a name in a file must not drive the terminal."""
    click.echo("".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text), err=err)


def say_headlines(lines: Sequence[tuple[str, str, str]]) -> None:
    labels, values = (max(len(line[at]) for line in lines) for at in (0, 1))
    for label, value, sentence in lines:
        say(f"  {label:<{labels}}  {value:>{values}}  {sentence}")


def say_list(title: str, lines: Iterable[str]) -> None:
    if listed := [f"  - {line}" for line in lines]:
        say("\n".join([f"\n{title}", *listed]))


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
