"""Keeps mapped data from notifying people, on services where @name does and has no escape."""

import re

ZERO_WIDTH_SPACE = "\u200b"
# Markdown reads the entities as @ too. An email address and a link to a profile notify nobody, and must stay usable.
AT_SIGN = re.compile(r"(?P<link>https?://[\w./-]+/@)|(?<![a-z0-9])(@|&#0*64;|&#x0*40;|&commat;)(?!\u200b)", re.I)


def without_mentions(text: str) -> str:
    return AT_SIGN.sub(lambda found: found[0] if found["link"] else found[0] + ZERO_WIDTH_SPACE, text)
