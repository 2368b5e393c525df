"""The rows behind the Tables connector. Each function runs inside a write transaction.

Steps share that transaction with many others, so theirs are raw statements.
"""

from collections.abc import Iterable, Mapping
from itertools import chain
from time import time
from typing import Any

from django.db import connection

from automate.core.jsontext import dumps, loads
from automate.core.values import equals
from automate.engine.driver import execute, fetch, insert, stamp, value_lists
from automate.models import Row, Table
from automate.models.tables import cell_digest
from connectors.sdk.errors import bad_input

Values = dict[str, Any]

MOST_CELLS_LOOKED_UP = 4


def add_row(name: str, values: Values, idempotency_key: str | None = None) -> Values:
    table = _locked(name)
    if not fetch("SELECT 1 FROM automate_row WHERE added_by = ?", (idempotency_key,)):
        add_rows(table, [values], idempotency_key)
    return values


def add_rows(table: Table, rows: list[Values], added_by: str | None = None) -> None:
    """To a table that is locked."""
    values = [value for row in rows for value in (table.pk, dumps(row), added_by, stamp(time()))]
    added = insert("automate_row", ("table_id", "values", "added_by", "created_at"), values, "RETURNING id")
    _index(table, dict(zip(sorted(row_id for (row_id,) in added), rows, strict=True)))


def upsert_row(name: str, match: Values, values: Values) -> tuple[Values, bool]:
    table = _locked(name)
    rows = {row_id: row | values for row_id, row in _matching(table, match).items()}
    if not rows:
        add_rows(table, [match | values])
        return match | values, True
    for row_id, row in rows.items():
        execute('UPDATE automate_row SET "values" = ? WHERE id = ?', (dumps(row), row_id))
    _delete("automate_cell", "row_id", rows)
    _index(table, rows)
    return next(iter(rows.values())), False


def find_rows(name: str, match: Values) -> list[Values]:
    table = _find(name)
    return list(_matching(table, match).values()) if table else []


def delete_rows(name: str, match: Values) -> list[Values]:
    table = _find(name, lock=True)
    rows = _matching(table, match) if table else {}
    delete_by_id(list(rows))
    return list(rows.values())


def delete_by_id(row_ids: list[int]) -> None:
    _delete("automate_cell", "row_id", row_ids)
    _delete("automate_row", "id", row_ids)


def rows_after(name: str, row_id: int) -> list[tuple[int, Values]]:
    """Rows are added under their table's lock, so their ids rise in the order of their commits."""
    return list(Row.objects.filter(table__name=name, pk__gt=row_id).values_list("id", "values")[:500])


def last_row(name: str) -> tuple[int, Values] | None:
    return Row.objects.filter(table__name=name).values_list("id", "values").last()


def _find(name: str, lock: bool = False) -> Table | None:
    if "\0" in name:  # SQLite would take it, and its backup could then not move to PostgreSQL.
        raise bad_input("A table's name cannot hold a NUL character.")
    for_update = "FOR UPDATE" if lock and connection.vendor == "postgresql" else ""
    found = fetch(f"SELECT id, columns FROM automate_table WHERE name = ? {for_update}", (name,))
    return Table(pk=found[0][0], name=name, columns=loads(found[0][1])) if found else None


def _locked(name: str) -> Table:
    return _find(name, lock=True) or Table.objects.select_for_update().get_or_create(name=name)[0]


def _matching(table: Table, match: Values) -> dict[int, Values]:
    # A row that lacks a column has no cell to find it by.
    digests = [cell_digest(table.pk, column, value) for column, value in match.items() if value is not None]
    if digests := digests[:MOST_CELLS_LOOKED_UP]:
        joins = " ".join(
            f"JOIN automate_cell c{n} ON c{n}.row_id = r.id AND c{n}.digest = ?" for n in range(len(digests))
        )
        found = fetch(f'SELECT r.id, r.table_id, r."values" FROM automate_row r {joins}', digests)
    else:
        found = fetch('SELECT id, table_id, "values" FROM automate_row WHERE table_id = ?', (table.pk,))
    rows = ((row_id, loads(text)) for row_id, table_id, text in sorted(found) if table_id == table.pk)
    return {row_id: row for row_id, row in rows if all(equals(row.get(column), match[column]) for column in match)}


def _index(table: Table, rows: Mapping[int, Values]) -> None:
    cells = [
        part for row_id, row in rows.items() for cell in row.items() for part in (row_id, cell_digest(table.pk, *cell))
    ]
    insert("automate_cell", ("row_id", "digest"), cells)
    if (columns := list(dict.fromkeys(chain(table.columns, *rows.values())))) != table.columns:
        table.columns = columns
        table.save(update_fields=["columns"])


def _delete(table: str, column: str, ids: Iterable[int]) -> None:
    for _, chunk in value_lists(1, list(ids)):
        execute(f"DELETE FROM {table} WHERE {column} IN ({','.join('?' * len(chunk))})", chunk)
