"""The names under which credentials travel. Everything that goes by a name asks here."""

import re
from functools import lru_cache

KINDS = "api|app|access|auth|bot|functions|license|master|private|refresh|secret|security|session|signing|subscription"
# These name nothing else.
PLAIN = (
    r"authori[sz]ation|authentication|credentials?|passw(?:or)?d|passphrase|pwd|jwt|secret"
    rf"|(?:{KINDS})[-_]?(?:key|token)"
)
# These name data too: a token may be a currency, and a key a column.
AMBIGUOUS = r"token|cookie|key|auth|bearer|(?<![a-z])pass|(?<![\w-])(?:appid|sig)"
ANY = f"{PLAIN}|{AMBIGUOUS}"

ENDS_PLAINLY = re.compile(rf"(?:{PLAIN})$")
HAS_ANY = re.compile(rf"{PLAIN}|token(?!s)|cookie|(?:{AMBIGUOUS})[_\d]*$")
NOT_SECRET = re.compile(
    r"(?:cache|continuation|dedupe|idempotency|issue|next|page|partition|project|public|publishable|routing|sort|sync"
    r"|websocket)_?(?:key|token)|token_type"
)


def is_credential(name: str) -> bool:
    return bool(ENDS_PLAINLY.search(_words(name)))


@lru_cache(maxsize=1024)  # Asked of every header of every webhook.
def may_be_credential(name: str) -> bool:
    """Enough to go by for a header, since that is where credentials are sent."""
    return bool(HAS_ANY.search(NOT_SECRET.sub("", _words(name))))


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]", "_", name).lower()
