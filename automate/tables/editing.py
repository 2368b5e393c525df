"""Changing a table by hand, under the same lock as the steps that write to it."""

from contextlib import suppress
from typing import Any

from automate.core import jsontext
from automate.core.errors import InvalidInput
from automate.engine.host import table_rows
from automate.models import Table
from automate.models.transactions import writing
from connectors.sdk.values import is_number


def current(table: Table, lock: bool = False) -> Table:
    if not (found := (Table.objects.select_for_update() if lock else Table.objects).filter(pk=table.pk).first()):
        raise InvalidInput("The table has been deleted.")
    return found


def locked(table: Table) -> Table:
    return current(table, lock=True)


def add_row(table: Table, texts: dict[str, str]) -> None:
    """Each value takes the type that its column has in the newest row."""
    if not any(texts.values()):
        raise InvalidInput("Fill in at least one column.")
    with writing():
        table = locked(table)
        newest = table.rows.values_list("values", flat=True).last() or {}
        values = {
            name: typed(text, newest.get(name)) for name, text in table_rows.in_columns(table.columns, texts).items()
        }
        table_rows.add_rows(table, [table_rows.encode(table, values)])


def edit_row(table: Table, row_id: int, texts: dict[str, str]) -> None:
    """Only the given columns change, so what a step wrote to the others meanwhile stays."""
    with writing():
        table = locked(table)
        if not (row := table.rows.filter(pk=row_id).first()):
            raise InvalidInput("The row has been deleted.")
        texts = table_rows.in_columns(table.columns, texts)
        changed = {name: typed(text, row.values.get(name)) for name, text in texts.items()}
        table_rows.replace_rows(table, [(row_id, row.values, row.values | changed)])


def delete_row(table: Table, row_id: int) -> None:
    with writing():
        locked(table).rows.filter(pk=row_id).delete()


def typed(text: str, old: Any) -> Any:
    """A number stays a number, and a list a list, if the text still spells one. All else is text."""
    if old is not None and not isinstance(old, str):
        with suppress(InvalidInput):
            new = jsontext.parse(text.lower() if isinstance(old, bool) else text)  # A spreadsheet writes TRUE.
            if type(new) is type(old) or (is_number(new) and is_number(old)):
                return new
    return text
