"""Every filter. Importing a module registers the filters in it."""

from automate.core.expressions.filters import dates, encodings, fallbacks, lists, numbers, patterns, tables, texts
from automate.core.expressions.filters.fallbacks import GUARDS
from automate.core.expressions.filters.registry import FILTERS, find_filter

__all__ = [
    "FILTERS",
    "GUARDS",
    "dates",
    "encodings",
    "fallbacks",
    "find_filter",
    "lists",
    "numbers",
    "patterns",
    "tables",
    "texts",
]
