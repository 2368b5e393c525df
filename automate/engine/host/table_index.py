"""Finding a table's rows by their values, at the cost of the rarest value that is asked for."""

import hashlib
from collections.abc import Collection, Generator, Iterable
from contextlib import closing
from typing import Any, NamedTuple

from django.db import connection

from automate.core.jsontext import dumps, loads
from automate.core.values import equality_key
from automate.engine.db.driver import ROWS_AT_ONCE, fetch, scan, stream, value_lists

Rows = Generator[tuple[int, str], None, None]

FEW_ROWS = 64
GROWTH = 8
MOST_CELLS_CHECKED = 3
ROWS = 'SELECT r.id, r.table_id, r."values" FROM automate_row r'
# Asked for as a range and in order, PostgreSQL takes the index whatever it believes about the digests.
WITH_CELL = "SELECT row_id FROM automate_cell WHERE digest BETWEEN ? AND ? ORDER BY digest, row_id"
HAS_CELL = "(SELECT 1 FROM automate_cell WHERE digest = ? AND row_id = r.id LIMIT 1) = 1"
NEXT_SHAPE = "SELECT id FROM automate_row WHERE table_id = ? {} ORDER BY table_id, shape LIMIT 1"
# One row of each shape, by leaping through the index from one to the next.
SHAPES = f"""WITH RECURSIVE shapes AS (
        SELECT shape, "values" FROM automate_row WHERE id = ({NEXT_SHAPE.format("")})
        UNION ALL SELECT r.shape, r."values" FROM shapes
            JOIN automate_row r ON r.id = ({NEXT_SHAPE.format("AND shape > shapes.shape")})
    ) SELECT * FROM shapes LIMIT ?"""


class Lookup(NamedTuple):
    """A statement that gives ids of rows from an index."""

    statement: str
    parameters: tuple[Any, ...]

    def size(self, limit: int) -> int:
        return int(fetch(f"SELECT COUNT(*) FROM ({self.statement} LIMIT ?) found", (*self.parameters, limit))[0][0])


def cell_digest(table_id: int, column: str, value: Any) -> int:
    return _digest(f"{table_id}\n{column}\n{equality_key(value)}")


def shape_of(values: dict[str, Any]) -> int:
    """The same for all rows that have a value in the same columns. A row that lacks one has no cell to find it by."""
    return _digest(dumps(sorted(column for column, value in values.items() if value is not None)))


def candidates(table_id: int, match: dict[str, Any], in_order: bool = False) -> Rows:
    """The id and JSON of each row that matches, and of some that do not. In order, only a few are held at a time."""
    digests = sorted(cell_digest(table_id, column, value) for column, value in match.items() if value is not None)
    if not match:
        return _rows(table_id, "r.table_id = ?", [table_id], in_order)
    lookup, others = _narrowest(table_id, digests, [column for column, value in match.items() if value is None])
    condition = " AND ".join([f"r.id IN ({lookup.statement})", *[HAS_CELL] * len(others)])
    return _rows(table_id, condition, [*lookup.parameters, *others], in_order)


def holding_any(table_id: int, column: str, values: Iterable[Any]) -> Rows:
    """Like `candidates`, for any of many values in one column."""
    for _, digests in value_lists(1, list({cell_digest(table_id, column, value) for value in values})):
        cells = f"SELECT row_id FROM automate_cell WHERE digest IN ({','.join('?' * len(digests))})"
        yield from _rows(table_id, f"r.id IN ({cells})", digests)


def by_id(table_id: int, row_ids: list[int]) -> Rows:
    for start in range(0, len(row_ids), ROWS_AT_ONCE):
        some = row_ids[start : start + ROWS_AT_ONCE]
        yield from _rows(table_id, f"r.id IN ({','.join('?' * len(some))})", some)


def _narrowest(table_id: int, digests: list[int], empty: list[str]) -> tuple[Lookup, list[int]]:
    """The lookup that gives the fewest rows, and the next rarest digests. None is counted much further than it."""
    cells = {Lookup(WITH_CELL, (digest, digest)): digest for digest in digests}
    if len(cells) == 1 and not empty:
        return next(iter(cells)), []
    limit = FEW_ROWS
    while True:
        counts = {lookup: lookup.size(limit) for lookup in cells}
        if empty and min(counts.values(), default=limit) == limit and (lacking := _lacking(table_id, empty, limit)):
            counts[lacking] = lacking.size(limit) if cells else 0
        if min(counts.values(), default=limit) < limit:
            best, *rest = sorted(counts, key=counts.__getitem__)
            return best, [cells[lookup] for lookup in rest if lookup in cells][:MOST_CELLS_CHECKED]
        limit *= GROWTH


def _lacking(table_id: int, columns: Collection[str], limit: int) -> Lookup | None:
    """For the rows with no value in any of the columns, unless the table has `limit` shapes or more."""
    found = [
        shape if all(value is None for value in map(loads(text).get, columns)) else None
        for shape, text in stream(SHAPES, (table_id, table_id, limit))
    ]
    if len(found) == limit:
        return None
    among = "= ANY(?::bigint[])" if connection.vendor == "postgresql" else "IN (SELECT value FROM json_each(?))"
    listed = ",".join(str(shape) for shape in found if shape is not None)
    shapes = f"{{{listed}}}" if connection.vendor == "postgresql" else f"[{listed}]"
    return Lookup(f"SELECT id FROM automate_row WHERE table_id = ? AND shape {among}", (table_id, shapes))


def _rows(table_id: int, condition: str, parameters: list[Any], in_order: bool = False) -> Rows:
    statement = f"{ROWS} WHERE {condition}"
    rows = scan(f"{statement} ORDER BY r.id", parameters) if in_order else stream(statement, parameters)
    # The table is checked here, since in the statement it would tempt the database to read all of its rows.
    with closing(rows):
        yield from ((pk, text) for pk, owner, text in rows if owner == table_id)


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
