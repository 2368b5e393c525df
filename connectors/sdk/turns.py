"""Limits how many of a worker's calls use one thing at once."""

import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from connectors.sdk.context import Context
from connectors.sdk.errors import StepError

_queues: WeakValueDictionary[Hashable, threading.Semaphore] = WeakValueDictionary()
_lock = threading.Lock()


@contextmanager
def turn(ctx: Context, thing: Hashable, at_once: int = 1) -> Iterator[None]:
    with _lock:
        queue = _queues.setdefault((ctx.connector.name, thing), threading.Semaphore(at_once))
    if not queue.acquire(timeout=max(0, ctx.deadline - time.monotonic())):
        raise StepError("timeout", f"Time ran out while other {ctx.connector.label} steps had their turn.", sent=False)
    try:
        yield
    finally:
        queue.release()
