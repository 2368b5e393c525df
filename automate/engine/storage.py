"""The database, for code on pool threads, which never open a connection of their own."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db import DatabaseError, DataError, InterfaceError, transaction

from automate.engine import tables
from automate.engine.grouping import Grouper
from automate.models.transactions import writing
from connectors.sdk import StepError
from connectors.sdk.errors import bad_input

Result = TypeVar("Result")


class Storage:
    def __init__(self) -> None:
        self._grouper: Grouper[Callable[[], Any], Any] = Grouper(_in_one_transaction)

    def run(self, job: Callable[[], Result]) -> Result:
        """Run a short job in a transaction shared with others, and return once that is on disk."""
        try:
            return self._grouper.submit(job).result()
        except DataError as error:
            raise bad_input(f"The database cannot take this value: {error}") from None
        except (DatabaseError, InterfaceError) as error:
            # Every job is safe to repeat, so the engine may wait this out as it does a rate limit.
            raise StepError("storage", f"The database is unavailable: {error}", rate_limited=True) from None

    def close(self) -> None:
        self._grouper.close()

    def add_row(self, table: str, values: tables.Values, idempotency_key: str) -> tables.Values:
        return self.run(lambda: tables.add_row(table, values, idempotency_key))

    def upsert_row(self, table: str, match: tables.Values, values: tables.Values) -> tuple[tables.Values, bool]:
        return self.run(lambda: tables.upsert_row(table, match, values))

    def find_rows(self, table: str, match: tables.Values) -> list[tables.Values]:
        return self.run(lambda: tables.find_rows(table, match))

    def delete_rows(self, table: str, match: tables.Values) -> list[tables.Values]:
        return self.run(lambda: tables.delete_rows(table, match))

    def rows_after(self, table: str, row_id: int) -> list[tuple[int, tables.Values]]:
        return self.run(lambda: tables.rows_after(table, row_id))

    def last_row(self, table: str) -> tuple[int, tables.Values] | None:
        return self.run(lambda: tables.last_row(table))


def _in_one_transaction(jobs: list[Callable[[], Any]]) -> list[Any]:
    with writing():
        return [_alone(job) for job in jobs]


def _alone(job: Callable[[], Any]) -> Any:
    try:
        with transaction.atomic():
            return job()
    except Exception as error:
        if transaction.get_rollback():
            raise
        return error
