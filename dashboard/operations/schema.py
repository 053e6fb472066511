"""The database's tables, and which migrations made them."""

from collections.abc import Iterable

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import StateApps

Migration = tuple[str, str]  # An app's label and a name.
_LOCK = int.from_bytes(b"rackcast", "big")


def applied() -> list[Migration]:
    return sorted(MigrationLoader(connection).applied_migrations)


def unknown(migrations: Iterable[Migration]) -> bool:
    """Whether a later version of Rackcast made them."""
    return not set(migrations) <= set(MigrationLoader(None).disk_migrations)


def pending() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def models_at(migrations: list[Migration]) -> StateApps:
    """The models as they were then."""
    return MigrationLoader(None).project_state(migrations).apps


def create(migrations: list[Migration]) -> None:
    """The tables as they were then, all empty."""
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    # Naming a migration that is applied already would ask for its successors to be undone.
    last = [
        key
        for key in migrations
        if not any(child.key in migrations for child in graph.node_map[key].children)
    ]
    executor.migrate(last)


def upgrade() -> None:
    if connection.vendor == "postgresql":
        # Web servers that start together take turns. Closing the connection gives the lock back.
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [_LOCK])
    try:
        call_command("migrate", verbosity=0)
    finally:
        connection.close()
