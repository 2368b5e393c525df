"""Filters on text. Any other value is read as its text."""

import html
import re
from typing import Any

from automate.core.expressions.context import MAX_LIST_ITEMS, check_list_size, check_text_size
from automate.core.expressions.filters.numbers import whole
from automate.core.expressions.filters.registry import register
from automate.core.expressions.pieces import encoded, is_encoded
from automate.core.values import as_text

# Each alternative also ends at the end of the text, so an unclosed one is read once and not at every `<`.
MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1\s*>|\Z)|<[a-z/!?][^>]*(?:>|\Z)", re.DOTALL | re.IGNORECASE
)


def as_separator(value: Any) -> str:
    """Liquid's strings have no escapes, and a one-line field cannot hold a line break."""
    return as_text(value).replace("\\n", "\n").replace("\\r", "\r").replace("\\t", "\t")


def _replace(value: Any, old: Any, new: Any, count: int = -1) -> str:
    text, old, new = as_text(value), as_text(old), as_text(new)
    check_text_size(len(text) + (len(new) - len(old)) * (text.count(old) if count < 0 else old in text))
    return text.replace(old, new, count)


def _padding(value: Any, length: Any, character: Any) -> str:
    check_text_size(whole(length))
    return as_text(character)[:1] * max(whole(length) - len(as_text(value)), 0)


@register()
def to_text(value: Any) -> str:
    """The value as text."""
    return as_text(value)


@register()
def append(value: Any, text: Any) -> str:
    """Add text at the end."""
    first, second = as_text(value), as_text(text)
    check_text_size(len(first) + len(second))
    return first + second


@register()
def prepend(value: Any, text: Any) -> str:
    """Add text at the start."""
    return append(text, value)


@register()
def upcase(value: Any) -> str:
    """Make every letter a capital."""
    return as_text(value).upper()


@register()
def downcase(value: Any) -> str:
    """Make every letter small."""
    return as_text(value).lower()


@register()
def capitalize(value: Any) -> str:
    """Make the first letter a capital and the rest small."""
    return as_text(value).capitalize()


@register()
def strip(value: Any) -> str:
    """Remove white space from both ends."""
    return as_text(value).strip()


@register()
def lstrip(value: Any) -> str:
    """Remove white space from the start."""
    return as_text(value).lstrip()


@register()
def rstrip(value: Any) -> str:
    """Remove white space from the end."""
    return as_text(value).rstrip()


@register()
def squish(value: Any) -> str:
    """Turn each run of white space into one space, and strip the ends."""
    return " ".join(as_text(value).split())


@register()
def strip_newlines(value: Any) -> str:
    """Remove line breaks."""
    return as_text(value).replace("\r", "").replace("\n", "")


@register()
def strip_html(value: Any) -> str:
    """The plain text of some HTML."""
    return html.unescape(MARKUP.sub("", as_text(value)))


@register()
def replace(value: Any, old: Any, new: Any = "") -> str:
    """Replace every occurrence of a text."""
    return _replace(value, old, new)


@register()
def replace_first(value: Any, old: Any, new: Any = "") -> str:
    """Replace the first occurrence of a text."""
    return _replace(value, old, new, 1)


@register()
def replace_last(value: Any, old: Any, new: Any = "") -> str:
    """Replace the last occurrence of a text."""
    return replace_first(*(as_text(text)[::-1] for text in (value, old, new)))[::-1]


@register()
def remove(value: Any, text: Any) -> str:
    """Remove every occurrence of a text."""
    return replace(value, text)


@register()
def remove_first(value: Any, text: Any) -> str:
    """Remove the first occurrence of a text."""
    return replace_first(value, text)


@register()
def remove_last(value: Any, text: Any) -> str:
    """Remove the last occurrence of a text."""
    return replace_last(value, text)


@register()
def split(value: Any, separator: Any) -> list[str]:
    """Cut text into a list. A space stands for any white space, and \\n for a line break."""
    text, separator = as_text(value), as_separator(separator)
    if separator == "\n":
        text = text.replace("\r\n", "\n")
    if separator:
        parts = text.split(None if separator == " " else separator, MAX_LIST_ITEMS)
    else:
        parts = list(text[: MAX_LIST_ITEMS + 1])
    check_list_size(len(parts))
    while parts and not parts[-1]:
        parts.pop()
    return parts


@register()
def truncate(value: Any, length: Any = 50, ending: Any = "...") -> str:
    """Shorten to a number of characters, the ending included."""
    text, length, ending = as_text(value), whole(length), as_text(ending)
    return text if len(text) <= length else text[: max(length - len(ending), 0)] + ending


@register()
def truncatewords(value: Any, words: Any = 15, ending: Any = "...") -> str:
    """Shorten to a number of words."""
    text = as_text(value)
    count = min(max(whole(words), 1), len(text))
    parts = text.split(maxsplit=count)
    return text if len(parts) <= count else " ".join(parts[:count]) + as_text(ending)


@register()
def pad_start(value: Any, length: Any, character: Any = " ") -> str:
    """Fill from the left up to a length."""
    return _padding(value, length, character) + as_text(value)


@register()
def pad_end(value: Any, length: Any, character: Any = " ") -> str:
    """Fill from the right up to a length."""
    return as_text(value) + _padding(value, length, character)


@register()
def escape(value: Any) -> str:
    """Escape text for HTML. An HTML field does not escape it a second time."""
    check_text_size(len(text := as_text(value)))
    return encoded(html.escape(text), "html")


@register()
def escape_once(value: Any) -> str:
    """Escape text for HTML, leaving alone what is escaped already."""
    return escape(html.unescape(as_text(value)))


@register()
def newline_to_br(value: Any, *, in_html: bool) -> str:
    """Put <br /> before each line break. In an HTML field the rest is still escaped."""
    if in_html and not is_encoded(value, "html"):
        value = escape(value)
    text = replace(replace(value, "\r\n", "\n"), "\n", "<br />\n")
    return encoded(text, "html") if in_html else text
