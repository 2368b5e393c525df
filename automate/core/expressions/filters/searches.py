"""Filters that pick items by a test, comparing as a filter step does."""

from collections.abc import Iterator
from typing import Any

from automate.core.errors import ExpressionError
from automate.core.expressions.checks import find_check
from automate.core.expressions.context import Context
from automate.core.expressions.filters.lists import as_list, column
from automate.core.expressions.filters.registry import register
from automate.core.values import is_true


def _verdicts(context: Context, value: Any, key: Any, test: tuple[Any, ...]) -> Iterator[tuple[Any, bool]]:
    """Each item, and whether it passes `test`: nothing (true), a value (equals), or a check and a value."""
    cells = context.timed(column(context, value, key))
    if len(test) > 2:
        raise ExpressionError("Give a key, then a value or a check and a value.")
    if not test:
        return zip(as_list(value), map(is_true, cells), strict=True)
    check = find_check(test[0] if len(test) == 2 else "equals")
    passes = (check.apply(cell, test[-1], context.scope.timezone)[0] for cell in cells)
    return zip(as_list(value), passes, strict=True)


@register()
def where(context: Context, value: Any, key: Any, *test: Any) -> list[Any]:
    """Keep the items whose key is true, equals a value, or passes a check with a value."""
    return [item for item, passed in _verdicts(context, value, key, test) if passed]


@register(drops_matches=True)
def reject(context: Context, value: Any, key: Any, *test: Any) -> list[Any]:
    """Drop the items that where would keep."""
    return [item for item, passed in _verdicts(context, value, key, test) if not passed]


@register()
def find(context: Context, value: Any, key: Any, *test: Any) -> Any:
    """The first item that where would keep, or null."""
    return next((item for item, passed in _verdicts(context, value, key, test) if passed), None)


@register()
def find_index(context: Context, value: Any, key: Any, *test: Any) -> int | None:
    """The position, from 0, of the first item that where would keep, or null."""
    return next((index for index, (_, passed) in enumerate(_verdicts(context, value, key, test)) if passed), None)


@register()
def has(context: Context, value: Any, key: Any, *test: Any) -> bool:
    """Whether where would keep any item."""
    return find_index(context, value, key, *test) is not None
