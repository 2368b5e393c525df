"""An import's preview, as the dialog shows it."""

from typing import Any

from automate.core.values import as_text, shorten
from automate.models import Table
from automate.tables import importing
from automate.tables.watchers import watchers

ROWS_SHOWN = 10
COLUMNS_SHOWN = 12
CELL_CHARACTERS = 60


def describe(table: Table, wanted: importing.Import) -> dict[str, Any]:
    preview = importing.preview(table, wanted)
    difference = preview.difference
    changed = difference.changed[:ROWS_SHOWN]
    # However wide the file, what changes is in view.
    shown = {*difference.columns[:COLUMNS_SHOWN], wanted.key, *(name for _, cells in changed for name in cells)}
    lacking = [name for name in table.columns if name not in difference.columns]
    columns = [name for name in difference.columns if name in shown] + lacking[:COLUMNS_SHOWN]

    def cells(values: dict[str, Any], changes: dict[str, Any]) -> list[tuple[str, str | None]]:
        return [(_short(values.get(name)), _short(changes[name]) if name in changes else None) for name in columns]

    groups = [
        ("deleted", "danger", len(difference.deleted), [cells(r.values, {}) for r in difference.deleted[:ROWS_SHOWN]]),
        ("changed", "warning", len(difference.changed), [cells(row.values, changes) for row, changes in changed]),
        ("added", "success", len(difference.added), [cells(record, {}) for record in difference.added[:ROWS_SHOWN]]),
    ]
    return {
        "preview": preview,
        "columns": columns,
        "groups": [(word, tone, count, rows, count - len(rows)) for word, tone, count, rows in groups],
        "new_columns": [name for name in difference.columns if name not in table.columns],
        "lacking": lacking,
        "needs_key": not wanted.key and difference.added and difference.deleted,
        "watchers": watchers(table) if difference.added else [],
    }


def _short(value: Any) -> str:
    return shorten(as_text(value), CELL_CHARACTERS)
