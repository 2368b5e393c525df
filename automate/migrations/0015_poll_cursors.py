from typing import Any

from django.db import migrations


def reshape_cursors(apps: Any, editor: Any) -> None:
    states = apps.get_model("automate", "TriggerState").objects.using(editor.connection.alias)
    for pk, trigger in list(states.exclude(workflow__published=None).values_list("pk", "workflow__published__trigger")):
        state = states.get(pk=pk)
        if trigger["connector"] == "feed":
            state.cursor = {}  # So that the next check reads its entries, and learns what tells them apart.
        elif trigger["connector"] == "email" and "horizon" in state.cursor:
            old = state.cursor
            kept = ("validity", "uid", "tries", "noticed_at", "last_uid_then", "expected")
            state.cursor = {name: old[name] for name in kept} | {
                "known": [fingerprint for fingerprint, _ in old["known"]],
                "has_forgotten": bool(old["horizon_then"]) or len(old["known"]) < old["count"],
            }
        else:
            continue
        state.save(update_fields=["cursor"])


class Migration(migrations.Migration):
    dependencies = [
        ("automate", "0014_check_times"),
    ]

    operations = [
        migrations.RunPython(reshape_cursors, migrations.RunPython.noop),
    ]
