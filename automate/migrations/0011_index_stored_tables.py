import hashlib
import json
import unicodedata
from typing import Any

from django.db import migrations

ROWS_AT_ONCE = 500


# These are copies, since a migration must give the same result whatever becomes of the originals.
def fold(name: str) -> str:
    return unicodedata.normalize("NFD", name).upper().casefold().replace("i\u0307", "i")


def as_json(data: Any) -> bytes:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode()


def digest(data: Any) -> str:
    return hashlib.sha256(as_json(data)).hexdigest()


def shape_of(values: dict[str, Any]) -> int:
    columns = sorted(column for column, value in values.items() if value is not None)
    return int.from_bytes(hashlib.blake2b(as_json(columns), digest_size=8).digest(), signed=True)


def fold_names(apps: Any, editor: Any) -> None:
    tables = apps.get_model("automate", "Table")._base_manager.using(editor.connection.alias)
    for pk, name in list(tables.values_list("pk", "name")):
        tables.filter(pk=pk).update(folded_name=fold(name))


def note_shapes(apps: Any, editor: Any) -> None:
    rows, last_id = apps.get_model("automate", "Row").objects.using(editor.connection.alias), 0
    while some := list(rows.filter(pk__gt=last_id).order_by("pk").values_list("pk", "values")[:ROWS_AT_ONCE]):
        by_shape: dict[int, list[int]] = {}
        for pk, values in some:
            by_shape.setdefault(shape_of(values), []).append(pk)
        for shape, ids in by_shape.items():
            rows.filter(pk__in=ids).update(shape=shape)
        last_id = some[-1][0]


def place_triggers(apps: Any, editor: Any) -> None:
    """Each keeps its place. One that spells its table in another case has seen nothing, and starts at its end."""
    states, tables, rows = (
        apps.get_model("automate", name)._base_manager.using(editor.connection.alias)
        for name in ("TriggerState", "Table", "Row")
    )
    polled = states.exclude(source="").values_list("pk", "source", "cursor", "workflow__published__trigger")
    for pk, source, cursor, trigger in list(polled):
        if not trigger or trigger["connector"] != "tables":
            continue
        name = str(trigger["config"]["table"])
        alike = list(tables.filter(folded_name=fold(name)).values_list("name", flat=True))
        if name in alike:
            cursor["table"] = name
        elif alike and not trigger["config"].get("include_existing"):
            cursor["after"] = rows.filter(table__name__in=alike).order_by("pk").values_list("pk", flat=True).last() or 0
        old, new = (digest(["tables", "new_row", "", {"table": spelling}]) for spelling in (name, fold(name)))
        states.filter(pk=pk).update(cursor=cursor, source=new if source == old else source)


class Migration(migrations.Migration):
    dependencies = [
        ("automate", "0010_table_names_and_shapes"),
    ]

    operations = [
        migrations.RunPython(fold_names, migrations.RunPython.noop),
        migrations.RunPython(note_shapes, migrations.RunPython.noop),
        migrations.RunPython(place_triggers, migrations.RunPython.noop),
    ]
