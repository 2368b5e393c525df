import time
from collections.abc import Iterator
from contextlib import contextmanager

from automate.models.transactions import writing

# What a background write should keep to, since a webhook may be waiting for the database.
WRITE_SECONDS = 0.05


@contextmanager
def giving_way() -> Iterator[None]:
    """One of a series of write transactions. It rests as long as it wrote, so intake and runs get their turn."""
    with writing():
        began = time.monotonic()
        yield
    time.sleep(time.monotonic() - began)
