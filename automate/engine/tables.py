"""The rows behind the Tables connector. Each function runs inside a write transaction."""

from functools import lru_cache, partial
from itertools import chain
from time import time
from typing import Any

from automate.core.values import equals
from automate.engine import sql
from automate.models import Row, Table
from automate.models.tables import cell_digest
from connectors.sdk.errors import bad_input

Values = dict[str, Any]


def add_row(name: str, values: Values, idempotency_key: str | None = None) -> Values:
    if not (idempotency_key and Row.objects.filter(added_by=idempotency_key).exists()):
        Row(table=_locked(name), values=values, added_by=idempotency_key).save()
    return values


def add_rows(table: Table, rows: list[dict[str, str]]) -> None:
    """Many at once, to a table that is locked."""
    digest_of = lru_cache(maxsize=10_000)(partial(cell_digest, table.pk))
    ids = sql.insert_table_rows(table.pk, rows, time())
    sql.insert_cells((row_id, digest_of(*cell)) for row_id, row in zip(ids, rows, strict=True) for cell in row.items())
    table.columns = list(dict.fromkeys(chain(table.columns, *rows)))
    table.save(update_fields=["columns"])


def upsert_row(name: str, match: Values, values: Values) -> tuple[Values, bool]:
    table = _locked(name)
    rows = _matching(table, match)
    for row in rows:
        row.values |= values
        row.save()
    if rows:
        return rows[0].values, False
    Row(table=table, values=match | values).save()
    return match | values, True


def find_rows(name: str, match: Values) -> list[Values]:
    table = Table.objects.filter(name=name).first()
    return [row.values for row in _matching(table, match)] if table else []


def delete_rows(name: str, match: Values) -> list[Values]:
    table = Table.objects.select_for_update().filter(name=name).first()
    rows = _matching(table, match) if table else []
    sql.delete_table_rows([row.pk for row in rows])
    return [row.values for row in rows]


def rows_after(name: str, row_id: int) -> list[tuple[int, Values]]:
    """Rows are added under their table's lock, so their ids rise in the order of their commits."""
    return list(Row.objects.filter(table__name=name, pk__gt=row_id).values_list("id", "values")[:500])


def last_row(name: str) -> tuple[int, Values] | None:
    return Row.objects.filter(table__name=name).values_list("id", "values").last()


def _locked(name: str) -> Table:
    if "\0" in name:  # SQLite would take it, and its backup could then not move to PostgreSQL.
        raise bad_input("A table's name cannot hold a NUL character.")
    return Table.objects.select_for_update().get_or_create(name=name)[0]


def _matching(table: Table, match: Values) -> list[Row]:
    # A row that lacks a column has no cell to find it by.
    digests = [cell_digest(table.pk, column, value) for column, value in match.items() if value is not None]
    candidates = Row.objects.all() if digests else table.rows.all()
    for digest in digests[:4]:
        candidates = candidates.filter(cells__digest=digest)
    rows = [
        row
        for row in candidates
        if row.table_id == table.pk and all(equals(row.values.get(column), value) for column, value in match.items())
    ]
    for row in rows:
        row.table = table
    return rows
