"""Waking runners when a commit makes work due. It is only a hint: they also look every second.

On one machine each runner reads a named pipe, which also shows at once whether its process is gone.
"""

import errno
import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction

CHANNEL = "automate_work"

log = logging.getLogger(__name__)


def ring() -> None:
    """Call inside the transaction that makes work due."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"NOTIFY {CHANNEL}")
    else:
        transaction.on_commit(_ring_pipes)


def is_known_dead(lease_id: UUID) -> bool:
    try:
        os.close(os.open(_pipe(lease_id.hex), os.O_WRONLY | os.O_NONBLOCK))
    except OSError as error:
        return error.errno == errno.ENXIO
    return False


def remove(lease_id: UUID) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_pipe(lease_id.hex))  # noqa: PTH108


class Listener:
    def __init__(self, lease_id: UUID, on_ring: Callable[[], None]) -> None:
        self._lease_id = lease_id
        self._on_ring = on_ring
        self._closed = False
        (settings.DATA_DIR / "runners").mkdir(exist_ok=True)
        os.mkfifo(_pipe(lease_id.hex), 0o600)
        self._pipe = os.open(_pipe(lease_id.hex), os.O_RDWR)
        threading.Thread(target=self._read_pipe, daemon=True).start()
        if connection.vendor == "postgresql":
            threading.Thread(target=self._read_notifications, daemon=True).start()

    def close(self) -> None:
        remove(self._lease_id)
        os.write(self._pipe, b"x")
        self._closed = True

    def _read_pipe(self) -> None:
        while b"x" not in os.read(self._pipe, 4096):
            self._on_ring()
        os.close(self._pipe)

    def _read_notifications(self) -> None:
        while not self._closed:
            try:
                with connection.cursor() as cursor:
                    cursor.execute(f"LISTEN {CHANNEL}")
                self._on_ring()  # What rang before now was not heard.
                while not self._closed:
                    for _ in connection.connection.notifies(timeout=0.2):
                        self._on_ring()
            except Exception as error:
                log.warning("Not listening for new work: %s", error)
                time.sleep(1)
            connection.close()


def _pipe(name: str) -> str:
    return f"{settings.DATA_DIR}/runners/{name}"


def _ring_pipes() -> None:
    with suppress(FileNotFoundError):
        for name in os.listdir(_pipe("")):  # noqa: PTH208
            with suppress(OSError):
                pipe = os.open(_pipe(name), os.O_WRONLY | os.O_NONBLOCK)
                try:
                    os.write(pipe, b".")
                finally:
                    os.close(pipe)
