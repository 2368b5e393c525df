from typing import Any

from django.db import migrations, models
from django.db.models import Exists, OuterRef, Q, TextField
from django.db.models.functions import Cast

PATH_HELP = "The index of its pass, if it lies in a loop."
NEEDS_APPROVAL = "It needs a person's approval."
UNANSWERED = ("interrupted", "timeout", "network", "internal")
AT_ONCE = 500


def check_constraints_at_once(_: Any, schema_editor: Any) -> None:
    """PostgreSQL does not alter a table whose checks are still put off."""
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


def note_waits(apps: Any, schema_editor: Any) -> None:
    entries = apps.get_model("automate", "LedgerEntry").objects.using(schema_editor.connection.alias)
    unfinished = entries.filter(run__status__in=("queued", "running", "waiting"))
    waiting = unfinished.filter(status="waiting")
    waiting.update(waits_for="time")
    waiting.filter(reason=NEEDS_APPROVAL).update(waits_for="approval")
    tried = waiting.filter(history__isnull=False).values_list("pk", "history")
    _update(entries, [pk for pk, history in tried.iterator() if "wait" in history[-1]], waits_for="retry")
    items = entries.filter(run=OuterRef("run"), key=OuterRef("key")).exclude(path="")
    is_loop = Exists(items) | Q(text__startswith='{"for_each":[') | Q(text='"[discarded]"')
    running = unfinished.filter(status="running", path="").annotate(text=Cast("input", TextField()))
    _update(entries, list(running.filter(is_loop).values_list("pk", flat=True)), waits_for="passes")


def note_effects(apps: Any, schema_editor: Any) -> None:
    entries = apps.get_model("automate", "LedgerEntry").objects.using(schema_editor.connection.alias)
    failed = entries.filter(status="failed", error__isnull=False).values_list("pk", "error")
    _update(entries, [pk for pk, error in failed.iterator() if _may_have_written(error)], effect="unknown")


def _may_have_written(error: dict[str, Any]) -> bool:
    kind, status = error["kind"], error.get("status")
    if "sent" in error:
        return False
    if kind == "http":
        return status in (None, 502, 504) or (status < 400 and ", but the body " in error["message"])
    return kind in UNANSWERED and not status


def _update(entries: Any, ids: list[int], **change: str) -> None:
    for start in range(0, len(ids), AT_ONCE):
        entries.filter(pk__in=ids[start : start + AT_ONCE]).update(**change)


class Migration(migrations.Migration):
    dependencies = [("automate", "0017_rounded_keys")]

    # The column is renamed and converted, since each column that is added or dropped would rewrite the whole ledger.
    operations = [
        migrations.RunPython(check_constraints_at_once),
        migrations.RemoveIndex("ledgerentry", "waiting_approvals"),
        migrations.RenameField("ledgerentry", "item", "path"),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RemoveConstraint("ledgerentry", "one_entry_per_step"),
                migrations.AddConstraint(
                    "ledgerentry", models.UniqueConstraint(fields=("run", "key", "path"), name="one_entry_per_step")
                ),
            ]
        ),
        migrations.AlterField(
            "ledgerentry", "path", models.CharField(db_default="", help_text=PATH_HELP, max_length=60)
        ),
        migrations.RunSQL("UPDATE automate_ledgerentry SET path = '' WHERE path = '-1'"),
        migrations.AlterField(
            "ledgerentry",
            "reason",
            models.TextField(db_default="", help_text="Why it was skipped or waits, for people to read."),
        ),
        migrations.AddField("ledgerentry", "waits_for", models.CharField(max_length=10, null=True)),
        migrations.AddField(
            "ledgerentry",
            "effect",
            models.CharField(help_text="Of a write that failed: done or unknown.", max_length=10, null=True),
        ),
        migrations.AddField(
            "receipt", "request", models.TextField(help_text="Its action, and a digest of its input.", null=True)
        ),
        migrations.AddIndex(
            "ledgerentry",
            models.Index(
                condition=models.Q(("status", "waiting"), ("waits_for", "approval")),
                fields=["id"],
                name="waiting_approvals",
            ),
        ),
        migrations.RunPython(note_waits),
        migrations.RunPython(note_effects),
    ]
