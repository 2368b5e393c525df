"""Filters that take a regular expression."""

import re
from typing import Any

import regex

from automate.core.errors import ExpressionError
from automate.core.expressions.context import Context, check_list_size, check_result_size, join_texts
from automate.core.expressions.filters.registry import register
from automate.core.patterns import BOUNDED, matching
from automate.core.values import as_text

GROUP_REFERENCE = re.compile(r"\\(?:([0-9])|g<(\w+)>)")


def _group(match: regex.Match[str], group: Any) -> str | None:
    name = as_text(min(match.re.groups, 1) if group is None else group)
    try:
        return match[int(name) if name.isdecimal() else name]
    except (IndexError, OverflowError):
        raise ExpressionError(f"The pattern has no group {name}.") from None


@register()
def regex_extract(value: Any, pattern: Any, group: Any = None) -> str | None:
    """The first match, or its first group if it has any; null if nothing matches."""
    with matching(as_text(pattern)) as compiled:
        match = compiled.search(as_text(value), **BOUNDED)
    return _group(match, group) if match else None


@register()
def regex_extract_all(context: Context, value: Any, pattern: Any, group: Any = None) -> list[str | None]:
    """Every match, as a list."""
    found, size = [], 0
    with matching(as_text(pattern)) as compiled:
        for match in context.timed(compiled.finditer(as_text(value), **BOUNDED)):
            found.append(text := _group(match, group))
            check_result_size(size := size + len(text or ""))
            check_list_size(len(found))
    return found


@register()
def regex_replace(context: Context, value: Any, pattern: Any, replacement: Any = "") -> str:
    """Replace every match. In the replacement, \\1 or \\g<name> stands for a group."""
    text = as_text(value)
    # Splitting gives literal text, then the two ways to name a group, over and over.
    parts = GROUP_REFERENCE.split(as_text(replacement))

    def texts(compiled: regex.Pattern[str]) -> Any:
        end = 0
        for match in compiled.finditer(text, **BOUNDED):
            yield text[end : match.start()]
            for index, part in enumerate(parts):
                if part:
                    yield _group(match, part) or "" if index % 3 else part
            end = match.end()
        yield text[end:]

    with matching(as_text(pattern)) as compiled:
        return join_texts(context.timed(texts(compiled)))
