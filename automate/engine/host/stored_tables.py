"""The tables as a connector sees them, from a pool thread."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from automate.core.errors import InvalidInput
from automate.core.jsontext import dumps, loads
from automate.engine.db import sql
from automate.engine.db.storage import Result, Storage
from automate.engine.host import table_rows
from automate.engine.host.table_rows import Values
from automate.models.sealing import seal, unseal
from connectors.sdk.errors import StepError, bad_input

WRITTEN_BEFORE = "An earlier attempt of this step wrote to the table, with other input. Mark the step as done."


class Writer(NamedTuple):
    """The call that writes."""

    run_id: int
    idempotency_key: str
    action: str
    input_digest: str
    discards: bool
    run_tag: str | None = None


class StoredTables:
    """A write leaves a receipt in its own transaction. If repeated, it changes nothing and answers the same."""

    def __init__(self, storage: Storage, writer: Writer | None = None) -> None:
        self._storage, self._writer = storage, writer

    def add_row(self, table: str, values: Values) -> Values:
        return self._write(lambda tag: table_rows.add_row(table, values, tag))

    def upsert_row(self, table: str, match: Values, values: Values) -> tuple[Values, bool]:
        return self._write(lambda tag: table_rows.upsert_row(table, match, values, tag))

    def update_rows(self, table: str, match: Values, values: Values) -> list[Values]:
        return self._write(lambda _: table_rows.update_rows(table, match, values))

    def increment(self, table: str, match: Values, column: str, by: Any) -> int | float:
        return self._write(lambda tag: table_rows.increment(table, match, column, by, tag))

    def delete_rows(self, table: str, match: Values) -> list[Values]:
        return self._write(lambda _: table_rows.delete_rows(table, match))

    def find_rows(self, table: str, match: Values, sort: Sequence[str] = (), limit: int | None = None) -> list[Values]:
        return _for_a_step(self._storage.read, lambda: table_rows.find_rows(table, match, sort, limit))

    def rows_after(self, table: str, row_id: int) -> list[tuple[int, Values, str | None]]:
        return _for_a_step(self._storage.read, lambda: table_rows.rows_after(table, row_id))

    def last_row(self, table: str) -> tuple[int, Values] | None:
        return _for_a_step(self._storage.read, lambda: table_rows.last_row(table))

    def own_name(self, table: str) -> str | None:
        return _for_a_step(self._storage.read, lambda: found.name if (found := table_rows.find(table)) else None)

    def _write(self, change: Callable[[str | None], Any]) -> Any:
        assert self._writer, "Only a step writes to tables."
        run_id, key, action, input_digest, discards, run_tag = self._writer
        request = f"{action} {input_digest}"

        def once() -> Any:
            if receipt := sql.find_receipt(run_id, key):
                answered, text, is_sealed = receipt
                if answered in (request, None):
                    return loads(unseal(text) if is_sealed else text)
                # On a newer version, the step may have become another action. That one has written nothing yet.
                if answered.startswith(f"{action} "):
                    raise StepError("input", WRITTEN_BEFORE, effect="done")
            text = dumps(result := change(run_tag))
            sql.store_receipt(run_id, key, request, seal(text.encode()) if discards else text, discards)
            return result

        return _for_a_step(self._storage.run, once)


def _for_a_step(run: Callable[[Callable[[], Result]], Result], job: Callable[[], Result]) -> Result:
    try:
        return run(job)
    except InvalidInput as error:
        raise bad_input(str(error)) from None
