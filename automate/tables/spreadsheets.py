"""A table as a CSV file, and back."""

import json
from collections.abc import Iterator

from automate.core import csvtext
from automate.core.errors import InvalidInput
from automate.models import Table
from automate.tables.editing import current

MAX_COLUMNS = 500
# All of an import is one transaction, and on SQLite every other write waits for it.
MAX_CELLS = 1_000_000
ROWS_AT_ONCE = 2_000
# The mark makes a spreadsheet read UTF-8.
BYTE_ORDER_MARK = "\ufeff"

Record = dict[str, str]


def export(table: Table) -> Iterator[str]:
    """Oldest first, some rows at a time."""
    yield BYTE_ORDER_MARK + csvtext.write_exactly([table.columns])
    last_id = 0
    while rows := list(table.rows.filter(pk__gt=last_id).values_list("id", "values")[:ROWS_AT_ONCE]):
        yield csvtext.write_exactly(map(values.get, table.columns) for _, values in rows)
        last_id = rows[-1][0]
    current(table)  # If it was deleted meanwhile, the download must fail rather than look whole.


def read_file(content: bytes, separator: str | None = None, header: int | None = None) -> list[Record]:
    """Every cell is text, so 00731 keeps its zeros."""
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise InvalidInput("The file is not UTF-8 text. In a spreadsheet, save it as “CSV UTF-8”.") from None
    is_exported = content.startswith(f'{BYTE_ORDER_MARK}"'.encode())
    records = csvtext.read_records(text, separator, header or True, trim=not is_exported)
    if not records:
        raise InvalidInput("The file has no rows below its header.")
    if len(records[0]) > MAX_COLUMNS or len(records[0]) * len(records) > MAX_CELLS:
        raise InvalidInput(f"An import takes up to {MAX_COLUMNS} columns and {MAX_CELLS:,} cells. Split the file.")
    names = list(map(csvtext.unguarded, records[0]))
    return [dict(zip(names, map(csvtext.unguarded, record.values()), strict=True)) for record in records]
