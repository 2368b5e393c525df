"""The nearest known name to a mistyped one."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, with its leading space; empty if nothing is near."""
    nearest = get_close_matches(name[:100], list(known), n=1)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""
