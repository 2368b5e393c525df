"""Cells that Google reads as if they were typed, in which mapped data is still never a formula.

The engine wraps each piece of mapped text in an invisible mark, so that it can be told from what the author wrote.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any

from connectors.sdk import bad_input

MARK = "\u2063"
NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
NEGATIVE_AMOUNT = re.compile(r"-[$€£]?[0-9][0-9 .,]*[%$€£]?")
# Google would run these, drop their apostrophe, or round them.
NOT_AS_IT_LOOKS = re.compile(r"\s*([-=+@']|[0-9]{16,}\s*$)")


def marking(config: Mapping[str, Any]) -> Callable[[str], str] | None:
    # An expression may turn out to be true.
    return _marked if config.get("as_typed") else None


def _marked(text: str) -> str:
    return text if not text or NUMBER.fullmatch(text) else MARK + unmarked(text) + MARK


def unmarked(value: Any) -> Any:
    return value.replace(MARK, "") if isinstance(value, str) else value


def is_formula(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("=")


def keystrokes(value: Any) -> Any:
    """What to type for a value. An apostrophe in front keeps it text, and is no part of the cell."""
    if is_formula(value):
        return _formula(value)
    if not isinstance(value, str) or value.startswith("'"):
        return unmarked(value)
    text = unmarked(value)
    return f"'{text}" if NOT_AS_IT_LOOKS.match(text) and not NEGATIVE_AMOUNT.fullmatch(text) else text


def _formula(marked: str) -> str:
    parts, is_quoted = [], False
    for position, part in enumerate(marked.split(MARK)):
        is_mapped = position % 2 == 1
        if is_mapped and not is_quoted:
            raise bad_input('In a formula, put mapped text between double quotes, as in =LEN("{{ trigger.name }}").')
        is_quoted ^= not is_mapped and part.count('"') % 2 == 1
        parts.append(part.replace('"', '""') if is_mapped else part)
    return "".join(parts)
