from importlib import import_module

from django.apps import apps
from django.db import connection

from automate.engine.host.files import file_value, new_file
from automate.models import FileUse, Rerun, Run, audit
from tests.support.history import published, store_runs
from tests.support.workflows import transform, workflow


def test_upgrading_links_stored_runs_to_their_files_and_reruns(transactional_db):
    (file := new_file(None, "a.txt", "text/plain", b"text")).save()
    first, second, _ = store_runs(published(workflow(transform("a"))), [[file_value(file)] * 2] * 2 + [{}])
    audit.record("ran again", Run(pk=first), f"as run {second}")
    audit.record("ran again", Run(pk=10**9), f"as run {first}")
    audit.record("ran again", "2 runs", "status=failed")
    for operation in import_module("automate.migrations.0008_links_of_stored_runs").Migration.operations:
        operation.code(apps, connection.schema_editor())
    assert sorted(FileUse.objects.values_list("run", "file")) == [(first, file.pk), (second, file.pk)]
    assert list(Rerun.objects.values_list("original", "run")) == [(first, second)]
