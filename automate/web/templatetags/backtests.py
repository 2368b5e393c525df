import re
from typing import Any

from django import template
from django.utils.html import format_html

from automate.core import jsontext
from automate.workflows.backtest.comparing import shared_start

register = template.Library()

CHANGES = {
    "runs": ("would newly run", "info"),
    "skipped": ("would be skipped", "warning"),
    "fails": ("would fail", "danger"),
    "recovers": ("would no longer fail", "success"),
    "passes": ("would pass", "info"),
    "switches": ("would take another way", "warning"),
    "stops": ("would not pass", "warning"),
    "removed": ("is removed", "warning"),
    "replaced": ("is another action", "info"),
    "input": ("gets other input", "info"),
}


@register.simple_tag
def change_badge(change: str) -> str:
    words, tone = CHANGES[change]
    return format_html('<span class="badge tone-{}">{}</span>', tone, words)


@register.filter
def marked_sides(difference: dict[str, Any]) -> dict[str, str]:
    """Each side as JSON, with the words in which the two differ marked."""
    texts: dict[str, str] = {
        side: jsontext.dumps(difference[side]) for side in ("before", "after") if side in difference
    }
    if len(texts) == 1:
        return texts
    start = _whole_words(texts["before"], shared_start(*texts.values()))
    backwards = [text[start:][::-1] for text in texts.values()]
    tail = _whole_words(backwards[0], shared_start(*backwards))
    return {
        side: format_html("{}<mark>{}</mark>{}", text[:start], text[start : len(text) - tail], text[len(text) - tail :])
        for side, text in texts.items()
    }


def _whole_words(text: str, length: int) -> int:
    last_word = re.match(r"\w*", text[:length][::-1])
    return length - (last_word.end() if last_word else 0)
