"""Lets one caller at a time use a thing, across every thread, process and machine.

A lock is a row that its holder keeps renewing. So no transaction is open during a call, a slow call keeps its lock,
and a killed worker holds nobody up for long. Times are the database's, as the machines' clocks may differ.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from time import monotonic, sleep
from typing import Any
from uuid import uuid4

from django.db import connection
from django.db.models.functions import Now

from automate.core.definition import digest
from automate.engine.db.storage import Database
from automate.models import Lock
from connectors.sdk import StepError
from connectors.sdk.queues import give_up_at, queue_for, waited_too_long

LOCK_SECONDS = 15
RENEW_EVERY_SECONDS = 3
LOOK_AGAIN_SECONDS = 0.1


@contextmanager
def lock(database: Database, thing: str, deadline: float, unless: Callable[[], bool] = lambda: False) -> Iterator[Any]:
    """Gives a check to make before each write, which raises StepError if the lock has been lost.

    Gives None, and takes no lock, if `unless` finds that a caller ahead of this one has done the work.
    """
    last_look = give_up_at(deadline)
    # Only one of a process's threads watches the database; the others queue here.
    with queue_for(thing, deadline) as has_queued:
        if unless():
            yield None
            return
        if has_queued:
            sleep(LOOK_AGAIN_SECONDS)  # Or a busy process would pass the lock around and starve the others.
        claim = _Claim(database, thing)
        claim.wait(last_look)
        with database.kept_open(), claim.held():
            yield claim.confirm


class _Claim:
    def __init__(self, database: Database, thing: str) -> None:
        self._run, self._thing, self._holder = database.run, digest(thing), uuid4()
        self._row = Lock.objects.filter(thing=self._thing, holder=self._holder)

    def wait(self, deadline: float) -> None:
        while not self._run(self._take):
            if monotonic() + LOOK_AGAIN_SECONDS > deadline:
                raise waited_too_long()
            sleep(LOOK_AGAIN_SECONDS)

    @contextmanager
    def held(self) -> Iterator[None]:
        ended, may_still_land = threading.Event(), False
        threading.Thread(target=self._keep_renewing, args=(ended,), daemon=True).start()
        try:
            yield
        except StepError as error:
            may_still_land = error.sent and error.kind in ("timeout", "network")
            raise
        finally:
            ended.set()
            # After a request that got no answer, the lock is left to run out.
            if not may_still_land:
                with suppress(StepError):
                    self._run(self._row.delete)

    def confirm(self) -> None:
        if not self._run(self._renew):
            # What was read is stale, so the engine begins the step again.
            raise StepError("network", "The worker stalled and lost its lock.", sent=False, postponed=True)

    def _take(self) -> bool:
        Lock.objects.filter(thing=self._thing, until__lt=Now()).delete()
        Lock.objects.bulk_create([Lock(self._thing, self._holder, _expiry())], ignore_conflicts=True)
        return self._row.exists()

    def _renew(self) -> int:
        return self._row.update(until=_expiry())

    def _keep_renewing(self, ended: threading.Event) -> None:
        while not ended.wait(RENEW_EVERY_SECONDS):
            with suppress(StepError):
                self._run(self._renew)
        connection.close()


def _expiry() -> Any:
    return Now() + timedelta(seconds=LOCK_SECONDS)
