import re
from typing import Any

from django.db import migrations
from django.db.models import TextField
from django.db.models.functions import Cast


def link_files(apps: Any, editor: Any) -> None:
    events, uses, files = (
        apps.get_model("automate", name).objects.using(editor.connection.alias)
        for name in ("Event", "FileUse", "SavedFile")
    )
    if not files.exists():
        return
    events = events.annotate(text=Cast("payload", TextField())).filter(text__contains='"file":"')
    for run_id, text in events.values_list("run", "text").iterator(chunk_size=20):
        file_ids = set(re.findall(r'"file":"([0-9a-f]{32})"', text))
        uses.bulk_create(uses.model(run_id=run_id, file_id=file_id) for file_id in file_ids)


def link_reruns(apps: Any, editor: Any) -> None:
    """The activity log knows the runs that were run again one at a time."""
    entries, failures, reruns, runs = (
        apps.get_model("automate", name).objects.using(editor.connection.alias)
        for name in ("AuditEntry", "Failure", "Rerun", "Run")
    )
    for subject, detail in entries.filter(action="ran again", kind="run").values_list("subject", "detail"):
        original_id, run_id = (int(text.split()[-1]) for text in (subject, detail))
        if runs.filter(pk=original_id).exists():
            reruns.create(original_id=original_id, run_id=run_id)
            failures.filter(run=original_id).delete()


class Migration(migrations.Migration):
    dependencies = [
        ("automate", "0007_reruns_and_file_uses"),
    ]

    operations = [
        migrations.RunPython(link_files, migrations.RunPython.noop),
        migrations.RunPython(link_reruns, migrations.RunPython.noop),
    ]
