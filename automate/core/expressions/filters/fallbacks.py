"""Filters that say what becomes of a missing value, or of escaping."""

from typing import Any

from automate.core.expressions.filters.registry import register
from automate.core.expressions.lookup import OMITTED, Missing

# The only filters that see a missing value.
GUARDS = ("default", "optional")


@register()
def default(value: Any, fallback: Any, *, allow_false: Any = True) -> Any:
    """Replace a missing, null or empty-text value. 0 and false are kept."""
    if value is None or type(value) is Missing or value == "" or (value is False and allow_false is False):
        return fallback
    return value


@register()
def optional(value: Any) -> Any:
    """Leave the key or list item out when the value is missing."""
    return OMITTED if type(value) is Missing else value


@register()
def raw(value: Any) -> Any:
    """Insert the value without escaping it. Only for data you trust."""
    return value
