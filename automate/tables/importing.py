"""Importing rows: a preview, and then exactly what it showed."""

from typing import NamedTuple

from automate.core.definition import digest
from automate.core.errors import InvalidInput
from automate.core.wording import counted
from automate.engine.db import driver
from automate.engine.host import table_rows
from automate.models import Table, audit
from automate.models.transactions import reading, writing
from automate.tables.comparing import Difference, compare
from automate.tables.editing import current, locked
from automate.tables.spreadsheets import Record


class Import(NamedTuple):
    records: list[Record]
    key: str = ""
    replace: bool = False


class Preview(NamedTuple):
    """`token` stands for the whole difference, down to the values that it overwrites."""

    difference: Difference
    last_row_id: int
    token: str


class Outdated(InvalidInput):
    def __init__(self) -> None:
        super().__init__("Nothing was imported, since the preview was out of date.")


def create_table(name: str, records: list[Record]) -> Table:
    with writing():
        table, is_new = table_rows.find_or_create(name)
        if not is_new:
            raise InvalidInput(f"There is already a table named “{table.name}”. Open it to import more rows.")
        audit.record("created", table)
    if records:
        import_rows(table, Import(records))
    return table


def preview(table: Table, wanted: Import, last_row_id: int | None = None) -> Preview:
    """Rows that were added after `last_row_id` are not deleted, as nobody saw them go."""
    with reading():
        table = current(table)
        if last_row_id is None:
            last_row_id = table.rows.values_list("id", flat=True).last() or 0
        difference = compare(table, *wanted)
    difference.deleted = [row for row in difference.deleted if row.id <= last_row_id]
    changed = [(row.id, cells, [row.values.get(name) for name in cells]) for row, cells in difference.changed]
    token = digest([table.imports, difference.added, changed, [tuple(row) for row in difference.deleted]])
    return Preview(difference, last_row_id, token)


def import_rows(table: Table, wanted: Import, last_row_id: int | None = None, token: str = "") -> str:
    """All or nothing. Given a preview's `last_row_id` and `token`, it does what that showed or raises Outdated."""
    planned = preview(table, wanted, last_row_id)
    if token and token != planned.token:
        raise Outdated
    added = [table_rows.encode(table, record) for record in planned.difference.added]
    driver.enlarge_cache()
    with writing():
        table = locked(table)
        difference, _, now = preview(table, wanted, planned.last_row_id)
        if now != planned.token:
            raise Outdated
        table_rows.delete_by_id([row.id for row in difference.deleted])
        table_rows.replace_rows(table, [(*row, row.values | cells) for row, cells in difference.changed])
        table_rows.add_rows(table, added)
        table.imports += 1
        table.save(update_fields=["imports"])
        audit.record("imported into", table, summary := _summary(difference))
    return summary


def _summary(difference: Difference) -> str:
    rest = {"changed": len(difference.changed), "deleted": len(difference.deleted), "unchanged": difference.unchanged}
    parts = [f"{number:,} {word}" for word, number in rest.items() if number]
    return ", ".join([f"{counted(len(difference.added), 'row')} added", *parts])
