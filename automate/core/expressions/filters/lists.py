"""Filters on lists. Null is an empty list, and any other value a list of one."""

from typing import Any

from automate.core import jsontext
from automate.core.expressions.context import Context, check_list_size, join_texts, measure
from automate.core.expressions.filters.numbers import whole
from automate.core.expressions.filters.registry import register
from automate.core.expressions.filters.texts import as_separator
from automate.core.expressions.lookup import MissingField, name_keys
from automate.core.values import Placeholder, as_number, as_text, describe, equality_key
from connectors.sdk.values import ABSENT, child, dig


def as_list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    if isinstance(value, str) and type(value) is not Placeholder:
        return [str(value)] if value else []
    return [] if value is None else [value]


def column(context: Context, value: Any, key: Any) -> list[Any]:
    """Each item's value for a key or dotted path, null where it has none. A key that no item has is a typo."""
    items = as_list(value)
    if key is None:
        return items
    name = as_text(key)
    found = [dig(item, name, ABSENT) if name else child(item, name) for item in context.timed(items)]
    if items and all(cell is ABSENT for cell in found):
        keys = keys_of(context, items)
        there = f"Their keys are {name_keys(keys)}." if keys else f"The first item is {describe(items[0])}."
        raise MissingField(f"No item has the key {describe(name)}. {there}")
    return [None if cell is ABSENT else cell for cell in found]


def keys_of(context: Context, items: list[Any]) -> list[str]:
    return list({key: None for item in context.timed(items) if isinstance(item, dict) for key in item})


def _sorted(context: Context, value: Any, key: Any, ignore_case: bool) -> list[Any]:
    cells = column(context, value, key)
    ranks: list[Any] = [None if cell in (None, "") else as_number(cell) for cell in context.timed(cells)]
    if any(rank is None and cell not in (None, "") for rank, cell in zip(ranks, cells, strict=True)):
        texts = (None if cell is None else as_text(cell) for cell in context.timed(cells))
        ranks = [text.casefold() if text and ignore_case else text for text in texts]
    items = as_list(value)
    order = sorted((index for index, rank in enumerate(ranks) if rank is not None), key=ranks.__getitem__)
    return [items[index] for index in order] + [item for item, rank in zip(items, ranks, strict=True) if rank is None]


def _identity(value: Any) -> str:
    """As `equals` has it, but transitive: the text "1.50" is not the text "1.5"."""
    key = equality_key(value)
    return jsontext.dumps(value) if isinstance(value, str) and key != value else key


@register()
def size(value: Any) -> int:
    """The number of items, keys or characters."""
    return len(value if isinstance(value, list | dict) else as_text(value))


@register()
def first(value: Any) -> Any:
    """The first item, or null."""
    return next(iter(as_list(value)), None)


@register()
def last(value: Any) -> Any:
    """The last item, or null."""
    return next(reversed(as_list(value)), None)


@register()
def slice_(value: Any, start: Any, length: Any = 1) -> Any:
    """A part of a list or text. A negative start counts from the end."""
    return (value if isinstance(value, list) else as_text(value))[whole(start) :][: max(whole(length), 0)]


@register()
def join(context: Context, value: Any, separator: Any = " ") -> str:
    """Make one text of a list. \\n stands for a line break."""
    return join_texts(map(as_text, context.timed(as_list(value))), as_separator(separator))


@register()
def reverse(value: Any) -> list[Any]:
    """The list backwards."""
    return as_list(value)[::-1]


@register()
def concat(value: Any, other: Any) -> list[Any]:
    """One list after another."""
    check_list_size(len(as_list(value)) + len(as_list(other)))
    measure(result := as_list(value) + as_list(other))
    return result


@register()
def flatten(context: Context, value: Any) -> list[Any]:
    """Replace each list inside a list with its items."""
    items = context.timed(as_list(value))
    return [part for item in items for part in (flatten(context, item) if isinstance(item, list) else [item])]


@register()
def compact(context: Context, value: Any, key: Any = None) -> list[Any]:
    """Drop the items that are null, or whose key is."""
    return [item for item, cell in zip(as_list(value), column(context, value, key), strict=True) if cell is not None]


@register()
def uniq(context: Context, value: Any, key: Any = None) -> list[Any]:
    """Keep the first of the items that are equal, or whose key is."""
    return [group["items"][0] for group in _groups(context, value, key)]


@register()
def sort(context: Context, value: Any, key: Any = None) -> list[Any]:
    """Sort, as numbers if every value reads as one and else as text. Nulls go last."""
    return _sorted(context, value, key, ignore_case=False)


@register()
def sort_natural(context: Context, value: Any, key: Any = None) -> list[Any]:
    """Sort, ignoring case."""
    return _sorted(context, value, key, ignore_case=True)


@register()
def map_(context: Context, value: Any, key: Any) -> list[Any]:
    """Each item's value for a key or dotted path."""
    return column(context, value, as_text(key))


def _groups(context: Context, value: Any, key: Any) -> list[dict[str, Any]]:
    groups: dict[str, dict[str, Any]] = {}
    for item, cell in zip(context.timed(as_list(value)), column(context, value, key), strict=True):
        groups.setdefault(_identity(cell), {"name": cell, "items": []})["items"].append(item)
    return list(groups.values())


@register()
def group_by(context: Context, value: Any, key: Any) -> list[dict[str, Any]]:
    """A list of groups, each with the name that its items share and those items."""
    measure(groups := _groups(context, value, key))
    return groups
