"""The parts of a write that are done, such as the recipients who have a mail."""

import hashlib
from contextlib import suppress
from time import sleep

from automate.engine.db.locks import LOOK_AGAIN_SECONDS
from automate.engine.db.storage import Storage
from automate.models import Receipt
from connectors.sdk import StepError


class StoredReceipts:
    """They outlast a failure, a cancellation and a crash. Only digests are stored, since the parts may be discarded."""

    def __init__(self, storage: Storage, run_id: int, idempotency_key: str, is_first_attempt: bool) -> None:
        self._storage, self._run_id, self._secret = storage, run_id, idempotency_key.encode()
        self._is_first_attempt = is_first_attempt

    def done(self, parts: list[str]) -> list[str]:
        if self._is_first_attempt:
            return []
        by_key = {self._key(part): part for part in parts}
        stored = Receipt.objects.filter(run=self._run_id, key__in=by_key).values_list("key", flat=True)
        keys = self._storage.read(lambda: set(stored))
        return [part for key, part in by_key.items() if key in keys]

    def add(self, parts: list[str]) -> None:
        """Without these the next attempt would repeat the work, so an outage of the database is waited out."""
        new = [Receipt(run_id=self._run_id, key=self._key(part), result="null", sealed=False) for part in parts]
        while True:
            with suppress(StepError):
                self._storage.run(lambda: Receipt.objects.bulk_create(new, ignore_conflicts=True))
                return
            sleep(LOOK_AGAIN_SECONDS)

    def _key(self, part: str) -> str:
        return hashlib.blake2b(part.encode(), key=self._secret, digest_size=16).hexdigest()
