import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.db import connection, transaction


def writing() -> AbstractContextManager[None]:
    """A write transaction. Keep it short: never render or call out inside one."""
    return transaction.atomic()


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
