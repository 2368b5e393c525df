from collections.abc import Callable
from contextlib import AbstractContextManager
from time import monotonic
from typing import Any

from automate.engine import files
from automate.engine.storage import Storage
from automate.engine.stored_tables import StoredTables
from automate.engine.turns import take_turn
from automate.models import Installation
from automate.triggers.attachments import Attachments
from connectors.sdk import AddressPolicy, Connector, Context


class TriggerHost(Attachments):
    """What a connector reaches files and tables through when there is no run."""

    def __init__(self, storage: Storage) -> None:
        super().__init__()
        self._storage = storage
        self.tables = StoredTables(storage)
        self.private_targets = AddressPolicy(tuple(Installation.current().allowed_private_targets))

    def context(self, connector: Connector, connection: dict[str, Any], seconds: float, **more: Any) -> Context:
        return Context(connector=connector, connection=connection, deadline=monotonic() + seconds, host=self, **more)

    def read_file(self, file: dict[str, Any]) -> bytes:
        return self._storage.read(lambda: files.read_file(file))

    def take_turn(self, thing: str, deadline: float) -> AbstractContextManager[Callable[[], None]]:
        return take_turn(self._storage, thing, deadline)
