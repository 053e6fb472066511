"""All rows as lines of JSON that suit either database: `[model, {column: value}]`."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby, islice
from typing import Any

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection
from django.db.models import DateField, Model

BATCH = 100


@contextmanager
def snapshot() -> Iterator[None]:
    """Reads see one instant, and hold up no writer, as Django's own transactions would on SQLite."""
    strict = " ISOLATION LEVEL REPEATABLE READ READ ONLY" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" + strict)
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump(apps: Apps) -> Iterator[bytes]:
    for model in _tables(apps):
        fields = model._meta.concrete_fields
        for row in model._base_manager.order_by("pk").iterator(BATCH):
            values = {
                field.attname: None if field.value_from_object(row) is None else field.value_to_string(row)
                for field in fields
            }
            yield json.dumps([model._meta.label, values]).encode() + b"\n"


def load(apps: Apps, lines: Iterable[bytes]) -> None:
    """Into empty tables, within a transaction. `apps` are a migration's own, since their fields change."""
    for label, group in groupby(map(json.loads, lines), key=lambda line: line[0]):
        model = apps.get_model(label)
        for field in model._meta.concrete_fields:
            if isinstance(field, DateField):
                field.auto_now = field.auto_now_add = False
        rows = (_row(model, values) for _, values in group)
        while batch := list(islice(rows, BATCH)):
            model._base_manager.bulk_create(batch)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), _tables(apps)):
            cursor.execute(statement)
    connection.check_constraints()


def _row(model: type[Model], values: dict[str, Any]) -> Model:
    fields = model._meta.concrete_fields
    return model(**{field.attname: field.to_python(values[field.attname]) for field in fields})


def _tables(apps: Apps) -> list[type[Model]]:
    models = apps.get_models(include_auto_created=True)
    return [model for model in models if model._meta.managed and not model._meta.proxy]
