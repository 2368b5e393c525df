"""Filters that take a regular expression."""

import re
from collections.abc import Iterator
from typing import Any

import regex

from automate.core.errors import ExpressionError
from automate.core.expressions.context import MAX_LIST_ITEMS, Context, check_list_size, check_result_size, join_texts
from automate.core.expressions.filters.registry import register
from automate.core.expressions.patterns import find_matches
from automate.core.values import as_text

GROUP_REFERENCE = re.compile(r"\\(?:([0-9])|g<(\w+)>)")


def _group(match: regex.Match[str], group: Any) -> str | None:
    name = as_text(min(match.re.groups, 1) if group is None else group)
    try:
        return match[int(name) if name.isdecimal() else name]
    except (IndexError, OverflowError):
        raise ExpressionError(f"The pattern has no group {name}.") from None


def _all_matches(context: Context, pattern: Any, text: str) -> Iterator[regex.Match[str]]:
    matches = find_matches(as_text(pattern), text, MAX_LIST_ITEMS + 1)
    check_list_size(len(matches))
    return context.timed(matches)


@register()
def regex_extract(value: Any, pattern: Any, group: Any = None) -> str | None:
    """The first match, or its first group if it has any; null if nothing matches."""
    matches = find_matches(as_text(pattern), as_text(value), 1)
    return _group(matches[0], group) if matches else None


@register()
def regex_extract_all(context: Context, value: Any, pattern: Any, group: Any = None) -> list[str | None]:
    """Every match, as a list."""
    found, size = [], 0
    for match in _all_matches(context, pattern, as_text(value)):
        found.append(text := _group(match, group))
        check_result_size(size := size + len(text or ""))
    return found


@register()
def regex_replace(context: Context, value: Any, pattern: Any, replacement: Any = "") -> str:
    """Replace every match. In the replacement, \\1 or \\g<name> stands for a group."""
    text = as_text(value)
    # Splitting gives literal text, then the two ways to name a group, over and over.
    parts = GROUP_REFERENCE.split(as_text(replacement))

    def texts() -> Iterator[str]:
        end = 0
        for match in _all_matches(context, pattern, text):
            yield text[end : match.start()]
            for index, part in enumerate(parts):
                if part:
                    yield (_group(match, part) or "") if index % 3 else part
            end = match.end()
        yield text[end:]

    return join_texts(texts())
