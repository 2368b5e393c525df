"""Filters on objects. Null is an empty object."""

from typing import Any

from automate.core.errors import ExpressionError
from automate.core.expressions.context import measure
from automate.core.expressions.filters.registry import register
from automate.core.values import describe


def _object(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict | None):
        raise ExpressionError(f"Expected an object, not {describe(value)}.")
    return value or {}


@register()
def keys(value: Any) -> list[str]:
    """An object's keys."""
    return list(_object(value))


@register()
def values(value: Any) -> list[Any]:
    """An object's values."""
    return list(_object(value).values())


@register()
def merge(value: Any, other: Any) -> dict[str, Any]:
    """One object with the keys of another laid over it."""
    measure(result := _object(value) | _object(other))
    return result
