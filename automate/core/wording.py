"""Phrases that many messages share."""

from collections.abc import Iterable
from difflib import get_close_matches

ACRONYMS = {"http", "imap", "smtp", "sql"}


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, with its leading space; empty if nothing is near."""
    by_lower_case = {word.lower(): word for word in known}
    nearest = get_close_matches(name[:100].lower(), by_lower_case, n=1)
    return f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def spell_kind(kind: str) -> str:
    """The kind of a step's error, as a sentence has it."""
    return kind.upper() if kind in ACRONYMS else kind
