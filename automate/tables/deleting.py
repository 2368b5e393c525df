"""A table is gone in one commit. Its rows follow some at a time, since other writes wait meanwhile."""

import time

from automate.engine.db import driver
from automate.engine.host import table_rows
from automate.models import Table, audit
from automate.models.transactions import giving_way, writing
from automate.tables.editing import locked

CELLS_AT_ONCE = 40_000
SECONDS_WHILE_WAITING = 1


def delete_table(table: Table) -> None:
    with writing():
        audit.record("deleted", table := locked(table))
        Table.objects.filter(pk=table.pk).update(name="", folded_name="")
    driver.enlarge_cache()
    delete_remains(time.monotonic() + SECONDS_WHILE_WAITING)


def delete_remains(until: float) -> None:
    deleted = Table._base_manager.filter(name="").order_by("-id")
    while time.monotonic() < until and deleted.exists():
        with giving_way():
            if not (table := deleted.select_for_update().first()):
                return
            at_once = max(CELLS_AT_ONCE // max(len(table.columns), 1), 1)
            table_rows.delete_by_id(row_ids := list(table.rows.order_by().values_list("id", flat=True)[:at_once]))
            if len(row_ids) < at_once:
                table.delete()
