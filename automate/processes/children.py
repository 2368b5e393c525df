"""What every forked process does first."""

import os
import signal
import threading
import time
from collections.abc import Callable
from typing import Any

ORPHAN_CHECK_SECONDS = 0.25
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def as_child(parent_pid: int, target: Callable[..., None], *args: Any) -> None:
    """Run `target`, taking orders from the parent alone, and stop when the parent is gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent stops us in order.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # The thread keeps them blocked, so that only the main thread decides when one is taken.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    threading.Thread(target=_stop_when_orphaned, args=(parent_pid,), daemon=True).start()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    target(*args)


def _stop_when_orphaned(parent_pid: int) -> None:
    while os.getppid() == parent_pid:
        time.sleep(ORPHAN_CHECK_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)
