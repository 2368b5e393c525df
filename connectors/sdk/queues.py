"""Limits how many of one process's calls use a thing at once. `ctx.host.lock` does so across all workers."""

import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from connectors.sdk.errors import StepError

BUSY = "busy"

_queues: WeakValueDictionary[Hashable, threading.Semaphore] = WeakValueDictionary()
_lock = threading.Lock()


@contextmanager
def queue_for(thing: Hashable, deadline: float, at_once: int = 1) -> Iterator[bool]:
    """Gives whether it had to wait."""
    with _lock:
        queue = _queues.setdefault(thing, threading.Semaphore(at_once))
    must_wait = not queue.acquire(blocking=False)
    if must_wait and not queue.acquire(timeout=max(0, give_up_at(deadline) - time.monotonic())):
        raise waited_too_long()
    try:
        yield must_wait
    finally:
        queue.release()


def give_up_at(deadline: float) -> float:
    """Halfway, since a write that got its turn at the last moment would be cut off with its outcome unknown."""
    return (time.monotonic() + deadline) / 2


def waited_too_long() -> StepError:
    """The engine tries again, as after a rate limit."""
    return StepError(BUSY, "Other steps had their turn at this service.", sent=False, postponed=True, retry_after=1)
