"""The order in which a step asks for a table's rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from automate.core import names
from automate.core.errors import InvalidInput
from automate.core.values import as_number, as_text, is_empty, shorten
from automate.models import Table


@dataclass(slots=True)
class Descending:
    rank: Any

    def __lt__(self, other: "Descending") -> bool:
        return bool(other.rank < self.rank)


def sort_key(table: Table, sort: Sequence[str]) -> Callable[[dict[str, Any]], list[Any]]:
    """Numbers come before text. Either way round, empty cells come last."""
    order = [_read(table, name) for name in sort]
    return lambda row: [_rank(row.get(column), descending) for column, descending in order]


def _read(table: Table, name: str) -> tuple[str, bool]:
    """The column, and whether a minus reverses it. One that has a minus in its own name comes first."""
    for spelling in (name, name.removeprefix("-")):
        if (column := names.resolve([spelling], table.columns)[spelling]) in table.columns:
            return column, spelling != name
    raise InvalidInput(
        f"“{table.name}” has no column “{shorten(name)}” to sort by. It has {shorten(', '.join(table.columns), 200)}. "
        "For the largest first, put a minus before the name."
    )


def _rank(value: Any, descending: bool) -> tuple[Any, ...]:
    if is_empty(value):
        return (1,)
    rank = (1, as_text(value).casefold()) if (number := as_number(value)) is None else (0, number)
    return 0, Descending(rank) if descending else rank
