import os
from datetime import timedelta

from django.db import connection

from automate.core.reading import read_definition
from automate.engine.repair import resume
from automate.history import cleanup, search_index
from automate.models import Event, LedgerEntry, Run, SavedFile, SeenKey, Version
from automate.workflows.drafts import import_data
from automate.workflows.running import run_file, start_run
from automate.workflows.versions import snapshot
from tests.support.history import FOR_EVER, finish, found, later, published, store_runs
from tests.support.waiting import eventually
from tests.support.workflows import delay, transform, workflow


def clean_up(**when):
    cleanup.delete_old_runs(later(**when), FOR_EVER)
    cleanup.delete_leftovers(later(**when))


def test_a_run_that_waits_longer_than_history_is_kept_still_finishes(engine):
    steps = delay("one", "5d"), delay("two", "5d", ["one"]), transform("use", "{{ trigger.n }}", ["two"])
    run_id = start_run(published(workflow(*steps, keep_history="7d")), {"n": 4})
    for key, days in [("one", range(1, 6)), ("two", range(6, 11))]:
        eventually(LedgerEntry.objects.filter(key=key, status="waiting").exists)
        for day in days:
            clean_up(days=day)
        resume.resume(Run.objects.get(), key)
    assert engine.run_when(run_id)["steps"]["use"]["output"] == 4


def test_old_runs_go_with_all_they_hold_and_keys_stay(engine):
    short = published(workflow(transform("a", settings={"save_to_file": "f"}), keep_history="7d"))
    finish(engine, short)
    SeenKey.objects.create(workflow=short, digest="seen")
    clean_up(days=6)
    assert SavedFile.objects.count() == 1
    clean_up(days=8)
    assert [model.objects.count() for model in (Run, Event, LedgerEntry, SavedFile, SeenKey)] == [0, 0, 0, 0, 1]


def test_history_is_kept_for_ever_unless_the_published_version_says_otherwise(transactional_db):
    ids = store_runs(published(workflow(transform("a"))), [{}])
    import_data(workflow(transform("a"), keep_history="1h"))
    clean_up(days=9000)
    assert found() == ids


def test_runs_of_files_and_unused_snapshots_are_cleaned_up(engine):
    def run(**options):
        return run_file(read_definition(workflow(transform("a"), **options)), {}, False, lambda _: None)

    run(keep_history="1h")
    kept = run()
    drafted = Run.objects.get(pk=engine.run(workflow(transform("b")))["id"])
    snapshot(drafted.workflow, read_definition(workflow(transform("unused"))))
    clean_up(days=2)
    assert found() == [drafted.pk, kept.pk]
    assert set(Version.objects.all()) == {drafted.version, kept.version}


def test_a_snapshot_that_is_about_to_be_run_is_spared(transactional_db):
    definition = read_definition(workflow(transform("a")))
    snapshot(None, definition)
    Version.objects.update(created_at=later(days=-3))
    version = snapshot(None, definition)
    clean_up(days=0)
    assert Version.objects.get() == version


def test_disk_use_levels_off(transactional_db):
    def bytes_used():
        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                cursor.execute("VACUUM")  # As autovacuum would.
                cursor.execute("SELECT pg_database_size(current_database())")
            else:
                cursor.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
            return cursor.fetchone()[0]

    orders, sizes = published(workflow(transform("a"), keep_history="1h")), []
    for _ in range(5):
        store_runs(orders, [os.urandom(25_000).hex() for _ in range(100)], age=timedelta(hours=2))
        search_index.fill(FOR_EVER)
        clean_up(days=0)
        sizes.append(bytes_used())
    assert not Run.objects.exists()
    assert sizes[-1] < sizes[0] * 1.2
