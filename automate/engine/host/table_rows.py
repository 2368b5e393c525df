"""The rows behind the Tables connector. A function that changes them runs inside a write transaction.

Steps share that transaction with many others, so theirs are raw statements.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from time import time
from typing import Any, NamedTuple

from django.db import connection

from automate.core import names
from automate.core.errors import ExpressionError, InvalidInput
from automate.core.expressions.filters.numbers import exact, to_json_number
from automate.core.jsontext import dumps, loads
from automate.core.limits import MAX_FILE_BYTES, MEGABYTE
from automate.core.values import equals
from automate.engine.db.driver import execute, fetch, insert, stamp, value_lists
from automate.engine.host.table_index import by_id, candidates, cell_digest, shape_of
from automate.engine.host.table_order import sort_key
from automate.models import Table

Values = dict[str, Any]
# A row's id, its values and the length of their JSON.
Found = tuple[int, Values, int]


class EncodedRow(NamedTuple):
    values: Values
    text: str
    shape: int
    digests: list[int]


def encode(table: Table, values: Values) -> EncodedRow:
    """Most of the work of writing a row, so an import does it before its transaction."""
    digests = [cell_digest(table.pk, *cell) for cell in values.items()]
    return EncodedRow(values, dumps(values), shape_of(values), digests)


def find(name: str, lock: bool = False) -> Table | None:
    """In any letter case."""
    if "\0" in name:  # SQLite would take it, and its backup could then not move to PostgreSQL.
        raise InvalidInput("A table's name cannot hold a NUL character.")
    for_update = "FOR UPDATE" if lock and connection.vendor == "postgresql" else ""
    statement = f"SELECT id, name, columns FROM automate_table WHERE folded_name = ? ORDER BY id {for_update}"
    alike = {own: (pk, columns) for pk, own, columns in fetch(statement, (names.fold(name),))}
    if not (meant := names.choose(name, list(alike))):
        return None
    return Table(pk=alike[meant][0], name=meant, columns=loads(alike[meant][1]))


def find_or_create(name: str) -> tuple[Table, bool]:
    """The table, locked, and whether it is new."""
    if table := find(name, lock=True):
        return table, False
    if connection.vendor == "postgresql":
        # No constraint can keep out a second spelling, since older data may hold both.
        fetch("SELECT pg_advisory_xact_lock(hashtext('automate_table'), hashtext(?))", (names.fold(name),))
        if table := find(name, lock=True):
            return table, False
    return Table.objects.create(name=name), True


def add_row(name: str, values: Values, run_tag: str | None = None) -> Values:
    table, _ = find_or_create(name)
    add_rows(table, [encode(table, in_columns(table.columns, values))], run_tag)
    return values


def add_rows(table: Table, rows: Sequence[EncodedRow], run_tag: str | None = None) -> None:
    """To a table that is locked."""
    now = stamp(time())
    values = [value for row in rows for value in (table.pk, row.text, row.shape, run_tag, now)]
    added = insert("automate_row", ("table_id", "values", "shape", "added_by", "created_at"), values, "RETURNING id")
    cells = ((row_id, digest) for (row_id,), row in zip(sorted(added), rows, strict=True) for digest in row.digests)
    _index(table, cells, (row.values for row in rows))


def replace_rows(table: Table, rows: Sequence[tuple[int, Values, Values]]) -> None:
    """Each is an id, the values that it has and its new ones, in a table that is locked."""
    stored = [part for row_id, _, new in rows for part in (row_id, dumps(new), shape_of(new))]
    for marks, chunk in value_lists(3, stored):
        changes = f'"values" = u.column2, shape = u.column3 FROM (VALUES {marks}) AS u'
        execute(f"UPDATE automate_row SET {changes} WHERE id = u.column1", chunk)
    stale = (cell for row_id, old, new in rows for cell in _cells(table, row_id, old, unless_in=new))
    for marks, chunk in value_lists(2, list(chain.from_iterable(stale))):
        found = f"SELECT c.id FROM (VALUES {marks}) AS u CROSS JOIN automate_cell c WHERE c.row_id = u.column1"
        execute(f"DELETE FROM automate_cell WHERE id IN ({found} AND c.digest = u.column2)", chunk)
    fresh = (cell for row_id, old, new in rows for cell in _cells(table, row_id, new, unless_in=old))
    _index(table, fresh, (new for *_, new in rows))


def upsert_row(name: str, match: Values, values: Values, run_tag: str | None = None) -> tuple[Values, bool]:
    table, _ = find_or_create(name)
    wanted = in_columns(table.columns, match)
    changes = in_columns([*table.columns, *wanted], values)
    if rows := [(row_id, row, row | changes) for row_id, row in _matching(table, wanted).items()]:
        replace_rows(table, rows)
    else:
        add_rows(table, [encode(table, wanted | changes)], run_tag)
    return _also_as(table, [*match, *values], [rows[0][2] if rows else wanted | changes])[0], not rows


def update_rows(name: str, match: Values, values: Values) -> list[Values]:
    if not (table := find(name, lock=True)):
        return []
    changes = in_columns(table.columns, values)
    rows = [(row_id, row, row | changes) for row_id, row in _matching(table, in_columns(table.columns, match)).items()]
    if len(rows) * len(dumps(changes)) > MAX_FILE_BYTES:
        raise _too_many()
    replace_rows(table, rows)
    return _also_as(table, [*match, *values], (new for *_, new in rows))


def increment(name: str, match: Values, column: str, by: Any, run_tag: str | None = None) -> int | float:
    table, _ = find_or_create(name)
    wanted = in_columns(table.columns, match)
    if (column := names.resolve([column], [*{*table.columns, *wanted}])[column]) in wanted:
        raise InvalidInput(f"“{column}” picks the row, so it cannot also be the column to add to.")
    found = list(islice(_found(candidates(table.pk, wanted), wanted), 2))
    if len(found) > 1:
        raise InvalidInput("Several rows match, so none was changed. Match a column that tells them apart.")
    row = found[0][1] if found else wanted
    try:
        value = to_json_number((0 if row.get(column) in (None, "") else exact(row[column])) + exact(by))
    except ExpressionError as error:
        raise InvalidInput(f"Cannot add to “{column}”: {error}") from None
    if found:
        replace_rows(table, [(found[0][0], row, row | {column: value})])
    else:
        add_rows(table, [encode(table, row | {column: value})], run_tag)
    return value


def find_rows(name: str, match: Values, sort: Sequence[str] = (), limit: int | None = None) -> list[Values]:
    """Rows that `sort` does not tell apart come oldest first."""
    if not (table := find(name)) or (sort and not table.rows.exists()):
        return []
    wanted, key = in_columns(table.columns, match), sort_key(table, sort)
    if limit is None:
        rows = _matching(table, wanted)
    else:
        with closing(candidates(table.pk, wanted, in_order=True)) as stored:
            found = _found(stored, wanted)
            if sort:
                best = heapq.nsmallest(limit, ((key(row), row_id) for row_id, row, _ in found))
                found = _found(by_id(table.pk, [row_id for _, row_id in best]), {})
            rows = _held(islice(found, limit))
    spellings = [*match, *(column.removeprefix("-") for column in sort)]
    return _also_as(table, spellings, sorted(rows.values(), key=key) if sort else rows.values())


def delete_rows(name: str, match: Values) -> list[Values]:
    if not (table := find(name, lock=True)):
        return []
    rows = _matching(table, in_columns(table.columns, match))
    delete_by_id(list(rows))
    return _also_as(table, match, rows.values())


def delete_by_id(row_ids: list[int]) -> None:
    _delete("automate_cell", "row_id", row_ids)
    _delete("automate_row", "id", row_ids)


def rows_after(name: str, row_id: int) -> list[tuple[int, Values, str | None]]:
    """Rows are added under their table's lock, so their ids rise in the order of their commits."""
    rows = table.rows.filter(pk__gt=row_id).values_list("id", "values", "added_by") if (table := find(name)) else ()
    return list(rows[:500])


def last_row(name: str) -> tuple[int, Values] | None:
    return table.rows.values_list("id", "values").last() if (table := find(name)) else None


def in_columns(columns: Iterable[str], values: Values) -> Values:
    """Under the names that the columns have. One that is spelled twice with one value, as in an output, counts once."""
    if values.keys() <= (known := dict.fromkeys(columns)).keys():
        return values
    given = dict(values)
    first = {names.fold(name): name for name in values if name in known}
    for name in (name for name in values if name not in known):
        if (earlier := first.setdefault(names.fold(name), name)) != name and values[earlier] == values[name]:
            del given[name]
    return {column: given[name] for name, column in names.resolve(given, known).items()}


def _also_as(table: Table, spellings: Iterable[str], rows: Iterable[Values]) -> list[Values]:
    """Later steps may read a column as the table spells it, or as this step did."""
    known = dict.fromkeys(table.columns)
    other = {name: names.resolve([name], known)[name] for name in spellings if name not in known}
    return [row | {name: row[own] for name, own in other.items() if own in row} if other else row for row in rows]


def _matching(table: Table, match: Values) -> dict[int, Values]:
    return _held(_found(candidates(table.pk, match), match))


def _found(stored: Iterable[tuple[int, str]], match: Values) -> Iterator[Found]:
    for row_id, text in stored:
        row = loads(text)
        if all(equals(row.get(column), match[column]) for column in match):
            yield row_id, row, len(text)


def _held(found: Iterable[Found]) -> dict[int, Values]:
    rows, size = {}, 0
    for row_id, row, length in found:
        if (size := size + length) > MAX_FILE_BYTES:
            raise _too_many()
        rows[row_id] = row
    return dict(sorted(rows.items()))


def _too_many() -> InvalidInput:
    return InvalidInput(f"The rows that match are over {MAX_FILE_BYTES // MEGABYTE} MB. Match fewer at once.")


def _cells(table: Table, row_id: int, values: Values, unless_in: Values) -> list[tuple[int, int]]:
    """Those that the other values lack. A change leaves the rest as the very same objects."""
    differing = (cell for cell in values.items() if cell[0] not in unless_in or unless_in[cell[0]] is not cell[1])
    return [(row_id, cell_digest(table.pk, *cell)) for cell in differing]


def _index(table: Table, cells: Iterable[tuple[int, int]], rows: Iterable[Values]) -> None:
    insert("automate_cell", ("row_id", "digest"), list(chain.from_iterable(cells)))
    if (columns := list(dict.fromkeys(chain(table.columns, *rows)))) != table.columns:
        table.columns = columns
        table.save(update_fields=["columns"])


def _delete(table: str, column: str, ids: Iterable[int]) -> None:
    for _, chunk in value_lists(1, list(ids)):
        execute(f"DELETE FROM {table} WHERE {column} IN ({','.join('?' * len(chunk))})", chunk)
