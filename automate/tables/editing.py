"""Changing a table by hand, under the same lock as the steps that write to it."""

from contextlib import suppress
from typing import Any

from automate.core import jsontext
from automate.core.errors import InvalidInput
from automate.engine import driver, tables
from automate.models import Table, audit
from automate.models.transactions import giving_way, writing
from connectors.sdk.values import is_number

CELLS_DELETED_AT_ONCE = 40_000


def locked(table: Table) -> Table:
    if not (current := Table.objects.select_for_update().filter(pk=table.pk).first()):
        raise InvalidInput("The table has been deleted.")
    return current


def add_row(table: Table, texts: dict[str, str]) -> None:
    """Each value takes the type that its column has in the newest row."""
    if not any(texts.values()):
        raise InvalidInput("Fill in at least one column.")
    with writing():
        table = locked(table)
        newest = table.rows.values_list("values", flat=True).last() or {}
        values = {name: _typed(text, newest.get(name)) for name, text in texts.items()}
        tables.add_rows(table, [tables.encode(table, values)])


def edit_row(table: Table, row_id: int, texts: dict[str, str]) -> None:
    """Only the given columns change, so what a step wrote to the others meanwhile stays."""
    with writing():
        table = locked(table)
        if not (row := table.rows.filter(pk=row_id).first()):
            raise InvalidInput("The row has been deleted.")
        changed = {name: _typed(text, row.values.get(name)) for name, text in texts.items()}
        tables.replace_rows(table, {row_id: row.values | changed})


def delete_row(table: Table, row_id: int) -> None:
    with writing():
        locked(table).rows.filter(pk=row_id).delete()


def delete_table(table: Table) -> None:
    """Some rows at a time, since a table can be of any size and other writes wait meanwhile."""
    driver.enlarge_cache()
    while True:
        with giving_way():
            table = locked(table)
            at_once = max(CELLS_DELETED_AT_ONCE // max(len(table.columns), 1), 1)
            tables.delete_by_id(row_ids := list(table.rows.order_by().values_list("id", flat=True)[:at_once]))
            if len(row_ids) < at_once:
                audit.record("deleted", table)
                table.delete()
                return


def _typed(text: str, old: Any) -> Any:
    """A number stays a number, and a list a list, if the text still spells one. All else is text."""
    if old is not None and not isinstance(old, str):
        with suppress(InvalidInput):
            new = jsontext.parse(text)
            if type(new) is type(old) or (is_number(new) and is_number(old)):
                return new
    return text
