"""Filters that make one number of a list."""

from decimal import Context as DecimalContext
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import Any

from automate.core.errors import ExpressionError
from automate.core.expressions.context import Context
from automate.core.expressions.filters.lists import column
from automate.core.expressions.filters.numbers import MAX_DIGITS, to_json_number
from automate.core.expressions.filters.registry import register
from automate.core.values import as_number, describe

SUMS = DecimalContext(prec=2 * MAX_DIGITS)


def _numbers(context: Context, value: Any, key: Any) -> list[int | Decimal]:
    numbers = []
    for cell in context.timed(column(context, value, key)):
        if (number := as_number(cell)) is not None:
            numbers.append(number)
        elif cell not in (None, ""):
            raise ExpressionError(f"{describe(cell)} is not a number.")
    return numbers


def _total(numbers: list[int | Decimal]) -> Fraction:
    return Fraction(reduce(SUMS.add, numbers, Decimal(0)))


@register(arithmetic=True)
def sum_(context: Context, value: Any, key: Any = None) -> Fraction:
    """Add up the items, or their values for a key. Nulls and empty texts are skipped."""
    return _total(_numbers(context, to_json_number(value), key))


@register()
def average(context: Context, value: Any, key: Any = None) -> Any:
    """The mean, or null if there are no numbers."""
    numbers = _numbers(context, value, key)
    return to_json_number(_total(numbers) / len(numbers)) if numbers else None


@register()
def min_(context: Context, value: Any, key: Any = None) -> Any:
    """The smallest number, or null."""
    numbers = _numbers(context, value, key)
    return to_json_number(Fraction(min(numbers))) if numbers else None


@register()
def max_(context: Context, value: Any, key: Any = None) -> Any:
    """The largest number, or null."""
    numbers = _numbers(context, value, key)
    return to_json_number(Fraction(max(numbers))) if numbers else None
