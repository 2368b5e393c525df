"""On SQLite, every write and the checkpoint after it happen under one lock."""

import fcntl
from datetime import timedelta

import pytest
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db import IntegrityError, connection, transaction
from django.utils import timezone
from django_q.brokers import get_broker
from django_q.models import Schedule
from django_q.scheduler import scheduler

from automate.engine.db import driver
from automate.management import backups
from automate.models import Table, User

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL has locks of its own."),
]


def is_locked():
    with (settings.DATA_DIR / "write.lock").open("ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def locks_during(work):
    """For each statement that SQLite begins, its first word and whether the lock is held."""
    seen = set()
    connection.ensure_connection()
    connection.connection.set_trace_callback(lambda statement: seen.add((statement.split()[0], is_locked())))
    try:
        work()
    finally:
        if connection.connection:
            connection.connection.set_trace_callback(None)
    assert not is_locked()
    return seen


def test_every_library_writes_under_the_lock(monkeypatch, client):
    monkeypatch.setattr(connection, "close_if_unusable_or_obsolete", lambda: None)

    def work():
        Schedule.objects.create(func="time.time", next_run=timezone.now() - timedelta(minutes=1))
        scheduler(broker := get_broker())
        [(task_id, _)] = broker.dequeue()
        broker.acknowledge(task_id)
        SessionStore().create()
        client.force_login(User.objects.create_user("owner", "password", role="owner"))
        driver.execute("UPDATE automate_table SET name = ?", ["a"])
        driver.execute("WITH a AS (SELECT 1)\nDELETE FROM automate_table WHERE id IN a", ())
        connection.cursor().executemany("DELETE FROM automate_table WHERE name = %s", [["a"]])
        connection.cursor().execute("PRAGMA wal_checkpoint")
        connection.cursor().execute("VACUUM")

    seen = locks_during(work)
    assert {word for word, locked in seen if not locked} == {"SELECT"}
    assert {word for word, _ in seen} >= {"BEGIN", "INSERT", "UPDATE", "DELETE", "COMMIT", "PRAGMA", "VACUUM"}


def test_a_single_statement_has_committed_before_the_lock_is_let_go():
    cursor = connection.cursor().execute("INSERT INTO django_session VALUES ('a', '', 0), ('b', '', 0) RETURNING 1")
    other = connection.get_new_connection(connection.get_connection_params())
    assert (is_locked(), other.execute("SELECT count(*) FROM django_session").fetchone()) == (False, (2,))
    other.close()
    assert [cursor.fetchone(), *cursor] == [(1,), (1,)]


def test_reading_and_backing_up_take_no_lock(tmp_path):
    assert locks_during(lambda: list(Table.objects.all())) == {("SELECT", False)}
    assert locks_during(lambda: driver.fetch("WITH a AS (SELECT 1)\nSELECT * FROM a", ())) == {("WITH", False)}
    assert not any(locked for _, locked in locks_during(lambda: backups.write(tmp_path / "backup")))


def test_a_failure_lets_the_lock_go():
    Table.objects.create(name="a")
    with pytest.raises(IntegrityError):
        Table.objects.create(name="a")
    assert not is_locked()
    with pytest.raises(IntegrityError), transaction.atomic():
        Table.objects.create(name="a")
    assert not is_locked()
    with transaction.atomic():
        assert is_locked()
        connection.close()
        assert not is_locked()
