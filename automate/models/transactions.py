import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection, transaction


@contextmanager
def writing() -> Iterator[None]:
    """A write transaction. Keep it short: never render or call out inside one."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        with transaction.atomic():
            yield
        return
    # SQLite's own lock is polled and unfair; on this one, writers queue.
    with open(f"{settings.DATA_DIR}/write.lock", "ab", buffering=0) as turn:  # noqa: PTH123
        fcntl.flock(turn, fcntl.LOCK_EX)
        with transaction.atomic():
            yield


@contextmanager
def reading() -> Iterator[None]:
    """Several reads that see one moment. It takes no lock, as Django's own transaction would on SQLite."""
    if connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


@contextmanager
def giving_way() -> Iterator[None]:
    """One of a series of write transactions. It rests as long as it wrote."""
    with writing():
        began = time.monotonic()
        yield
    time.sleep(time.monotonic() - began)
