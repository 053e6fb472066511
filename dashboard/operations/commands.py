"""`rackcast backup` and `rackcast restore`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from django.conf import settings
from django.db import DatabaseError

from dashboard.operations import backup, startup
from scheduler.model.errors import InputError


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except (InputError, DatabaseError) as error:
        raise click.ClickException(f"{failure}: {error}.") from None
    except OSError as error:
        raise click.ClickException(f"{failure}: {error.strerror or error}.") from None


def back_up(path: Path) -> None:
    failure = f"{path} was not written"
    with _explained(failure):
        if path.exists() and not (path.is_file() and (not path.stat().st_size or backup.is_one(path))):
            raise InputError("something other than a Rackcast backup has that name")
    startup.set_up()
    startup.need_database()
    with _explained(failure):
        written = backup.write(path)
    size = f"{path.stat().st_size / 2**20:,.1f} MB"
    click.echo(f"Wrote {path} ({size}): the database and {written.folders:,} versions and results.")
    if written.lost:
        raise click.ClickException(
            f"It lacks {len(written.lost):,} more, such as {written.lost[0]}, which are not in "
            f"{settings.STORAGE_URL or settings.MEDIA_ROOT}. Are --data and the variables the server's?"
        )


def restore(path: Path) -> None:
    startup.set_up()
    with _explained(f"{path} was not restored"):
        made_at = backup.restore(path)
    click.echo(f"Restored the backup of {made_at[:16].replace('T', ' ')} UTC. Start `rackcast serve`.")
