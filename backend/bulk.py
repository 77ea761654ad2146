"""Writing many rows without keeping others waiting. SQLite has one write lock for the whole lab."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Field, Model, QuerySet

T = TypeVar("T")
# Django's `atomic`, or a job's `committing`.
Transaction = Callable[[], AbstractContextManager[Any]]

ROWS_A_TURN = 100
BYTES_A_TURN = 2_000_000
# SQLite takes 32,766 in one statement.
_MAX_VALUES = 30_000


def in_turns(items: Iterable[T], size_of: Callable[[T], int] = lambda _: 0) -> Iterator[list[T]]:
    """Yields the items a few at a time, for a short transaction each. `size_of` gives bytes.

    SQLite keeps no queue for its lock: whoever waits tries again now and then. So after each turn,
    the lock is left free for as long as the turn took.
    """
    turns = batches(items, size_of)
    for turn in turns:
        started = time.monotonic()
        yield turn
        if turn is not turns[-1] and connection.vendor == "sqlite" and connection.get_autocommit():
            time.sleep(time.monotonic() - started)


def batches(items: Iterable[T], size_of: Callable[[T], int]) -> list[list[T]]:
    """The items in order, as many to a batch as one transaction may write."""
    turns: list[list[T]] = []
    size = 0
    for item in items:
        size += size_of(item)
        if not turns or len(turns[-1]) == ROWS_A_TURN or size > BYTES_A_TURN:
            turns.append([])
            size = size_of(item)
        turns[-1].append(item)
    return turns


def delete_in_turns(rows: QuerySet[Any]) -> None:
    for ids in in_turns(rows.values_list("pk", flat=True)):
        rows.model._base_manager.filter(pk__in=ids).only("pk").delete()


def update_rows(rows: Sequence[Model], names: Sequence[str]) -> None:
    """Saves these fields of rows of one table. `bulk_update` is slow to build its SQL."""
    if not rows:
        return
    meta, quote = rows[0]._meta, connection.ops.quote_name
    fields: list[Field[Any, Any]] = [meta.pk, *map(meta.get_field, names)]  # type: ignore[list-item]
    # PostgreSQL must be told the values' types. SQLite would convert them, and times wrongly.
    is_typed = connection.vendor == "postgresql"
    marks = ", ".join(f"%s::{f.db_type(connection)}" if is_typed else "%s" for f in fields)
    key, *settings = (f"{quote(str(f.column))} = new.column{n}" for n, f in enumerate(fields, 1))
    step, own = _MAX_VALUES // len(fields), connection.cursor().db
    for some in (rows[start : start + step] for start in range(0, len(rows), step)):
        values = ", ".join([f"({marks})"] * len(some))
        connection.cursor().execute(
            f"UPDATE {quote(meta.db_table)} SET {', '.join(settings)} "
            f"FROM (VALUES {values}) AS new WHERE {key}",
            [f.get_db_prep_save(getattr(row, f.attname), own) for row in some for f in fields],
        )


def bytes_of(row: Model, name: str) -> bytes | memoryview:
    """A field that may hold megabytes. If it was deferred, PostgreSQL sends it as it is."""
    if connection.vendor == "postgresql" and name in row.get_deferred_fields():
        with _binary(row, name) as (binary, table, column):
            query = f"SELECT {column} FROM {table} WHERE id = %s"
            if found := binary.execute(query, [row.pk], binary=True).fetchone():
                setattr(row, name, found[0])
    return getattr(row, name)


def insert_with_bytes(row: Model, name: str) -> None:
    """Saves a new row, in a transaction, whose field of this name may hold megabytes.

    Django would send those to PostgreSQL as hexadecimal text, which takes several times as long.
    """
    content = getattr(row, name)
    if connection.vendor != "postgresql" or len(content) < BYTES_A_TURN:
        row.save()
        return
    setattr(row, name, b"")
    row.save()
    setattr(row, name, content)
    with _binary(row, name) as (binary, table, column):
        binary.execute(f"UPDATE {table} SET {column} = %b WHERE id = %s", [content, row.pk])


@contextmanager
def _binary(row: Model, name: str) -> Iterator[tuple[Any, str, str]]:
    """A PostgreSQL cursor that takes bytes as they are, and the field's table and column."""
    import psycopg

    quote = connection.ops.quote_name
    connection.ensure_connection()
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        yield cursor, quote(row._meta.db_table), quote(name)
