"""Tables as lines of JSON, on any database and at any point in the migration history.

The models come from the migrations that were applied, not from today's code, so that a database
can be saved before an upgrade and a backup from an earlier release can be loaded.
"""

import base64
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import DateField, Model

from ml.errors import InputError

Migration = tuple[str, str]
# Django fills these by itself, and nobody's login outlasts a restore.
DJANGOS_OWN = ("auth", "contenttypes", "sessions")
# Few, because one row can hold a montage's points.
ROWS_AT_ONCE = 50


def applied_migrations() -> list[Migration]:
    return sorted(MigrationLoader(connection).applied_migrations)


def require_known(migrations: Iterable[Migration], *, holder: str) -> None:
    if set(migrations) - set(MigrationLoader(None).graph.nodes):
        raise InputError(f"{holder} comes from a newer release of Coneloop. Install that one.")


def models_at(migrations: list[Migration]) -> list[type[Model]]:
    state = MigrationLoader(None).project_state(migrations)
    models = state.apps.get_models(include_auto_created=True)
    return [model for model in models if model._meta.app_label not in DJANGOS_OWN]


@contextmanager
def snapshot() -> Iterator[None]:
    """A transaction in which all reads see one moment, and for which no writer has to wait."""
    if connection.vendor == "sqlite":
        # `atomic` would begin IMMEDIATE, and hold the write lock for the whole backup.
        connection.cursor().execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.cursor().execute("ROLLBACK")
    else:
        with transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield


def dump_rows(model: type[Model]) -> Iterator[bytes]:
    for row in model._base_manager.order_by("pk").values().iterator(ROWS_AT_ONCE):
        yield json.dumps(row, default=_as_text).encode() + b"\n"


def load_rows(model: type[Model], lines: Iterable[bytes]) -> None:
    fields = {field.attname: field for field in model._meta.concrete_fields}
    for field in fields.values():
        if isinstance(field, DateField):  # A row keeps the time at which it was first stored.
            field.auto_now = field.auto_now_add = False
    rows = (
        model(**{name: fields[name].to_python(value) for name, value in json.loads(line).items()})
        for line in lines
    )
    while batch := list(islice(rows, ROWS_AT_ONCE)):
        model._base_manager.bulk_create(batch)
    for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
        connection.cursor().execute(statement)


def _as_text(value: Any) -> str:
    # Django's own encoder would cut times to the millisecond.
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
