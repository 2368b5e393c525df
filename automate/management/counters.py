"""The last id that each table gave out, which a copy or a migration would take back to the last row that is left.

Positions outlive rows: a trigger that has read a deleted row would miss the next one with its id.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.backends.base.base import BaseDatabaseWrapper

SET_ASIDE = "counters_before_migrating"


@contextmanager
def carried_over(source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> Iterator[None]:
    before = _read(source)
    yield
    _catch_up(target, before)


@contextmanager
def kept_while_migrating(database: BaseDatabaseWrapper) -> Iterator[None]:
    """SQLite rebuilds the tables that change. The counters wait in a table, which outlasts an interruption."""
    if database.vendor == "sqlite" and database.introspection.table_names():
        database.cursor().execute(f"CREATE TABLE IF NOT EXISTS {SET_ASIDE} AS SELECT name, seq FROM sqlite_sequence")
    yield
    if are_set_aside(database):
        with transaction.atomic(using=database.alias), database.cursor() as cursor:
            _catch_up(database, dict(cursor.execute(f"SELECT name, seq FROM {SET_ASIDE}").fetchall()))
            cursor.execute(f"DROP TABLE {SET_ASIDE}")


def are_set_aside(database: BaseDatabaseWrapper) -> bool:
    return SET_ASIDE in database.introspection.table_names()


def _catch_up(database: BaseDatabaseWrapper, before: dict[str, int]) -> None:
    behind = {table: before[table] for table, last_id in _read(database).items() if last_id < before.get(table, 0)}
    _write(database, behind)


def _read(database: BaseDatabaseWrapper) -> dict[str, int]:
    if not (tables := database.introspection.table_names()):
        return {}
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute("SELECT name, seq FROM sqlite_sequence")
            return dict.fromkeys(tables, 0) | dict(cursor.fetchall())
        cursor.execute("SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = current_schema()")
        values = dict(cursor.fetchall())
    return {table: values.get(name) or 0 for table, name in _sequences(database).items()}


def _write(database: BaseDatabaseWrapper, counters: dict[str, int]) -> None:
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.executemany("DELETE FROM sqlite_sequence WHERE name = %s", [[table] for table in counters])
            cursor.executemany("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", list(counters.items()))
        else:
            names = _sequences(database)
            cursor.executemany("SELECT setval(%s, %s)", [(names[table], last) for table, last in counters.items()])


def _sequences(database: BaseDatabaseWrapper) -> dict[str, str]:
    return {sequence["table"]: sequence["name"] for sequence in database.introspection.sequence_list()}
