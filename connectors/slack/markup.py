"""Slack's own spelling of text: three entities, and links and mentions in angle brackets."""

import html
import re
from typing import Any

from connectors.sdk import link_as_text

ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
ENTITY = re.compile("|".join(ENTITIES))
BRACKETS = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
TEXTS = ("text", "pretext", "title", "fallback")


def escape(text: str) -> str:
    """Slack decodes these three entities and no other."""
    return html.escape(text, quote=False)


def decoded(message: dict[str, Any]) -> dict[str, Any]:
    """With its text, and its attachments', as a person reads it. Slack's own stays beside it, as `raw_text`."""
    texts = {key: text for key in TEXTS if isinstance(text := message.get(key), str)}
    plain = message | {key: _plain(text) for key, text in texts.items()}
    if attachments := message.get("attachments"):
        plain["attachments"] = list(map(decoded, attachments))
    return plain | {f"raw_{key}": text for key, text in texts.items()}


def _plain(text: str) -> str:
    return ENTITY.sub(lambda entity: ENTITIES[entity[0]], BRACKETS.sub(_spelled_out, text))


def _spelled_out(found: re.Match[str]) -> str:
    target, label = found[1], found[2] or ""
    if target[0] in "@#":
        return target[0] + (label or target[1:])
    if target[0] == "!":
        # A group or a date has a label that stands for it. The others are the likes of @here.
        return label if "^" in target and label else "@" + target[1:].rpartition("^")[2]
    return link_as_text(label, target)
