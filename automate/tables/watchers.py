from contextlib import suppress

from automate.core.errors import InvalidInput
from automate.engine.host import table_rows
from automate.models import Table, Workflow


def watchers(table: Table) -> list[str]:
    """The names of the active workflows that start on the table's new rows."""
    found = []
    for name, trigger in Workflow.objects.filter(active=True).values_list("name", "published__trigger"):
        if trigger and trigger.get("connector") == "tables":
            with suppress(InvalidInput):
                if table_rows.find(str(trigger["config"]["table"])) == table:
                    found.append(name)
    return found
