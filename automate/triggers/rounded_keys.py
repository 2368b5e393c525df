"""Version 0.1 rounded long decimals in keys. Such a digest can be migrated only when its event comes again."""

import re
from collections.abc import Iterable

from automate.core import jsontext
from automate.core.values import as_text
from automate.engine.db import sql
from automate.models import SeenKey
from automate.triggers.arrivals import key_digest
from connectors.sdk.values import LongDecimal, read_decimal

DECIMAL = re.compile(r"(?<![\d.])\d{1,400}+\.\d{1,400}+(?:[eE][+-]?\d{1,3})?", re.ASCII)

# For the digest of a key with a long decimal in it, those that it may have had.
Former = dict[str, list[str]]


def former_digests(source: str, keys: Iterable[str]) -> Former:
    return {
        key_digest(source, key): [key_digest(source, spelling) for spelling in spellings]
        for key in keys
        if "." in key and (spellings := _rounded(key))
    }


def carry_over(workflow_id: int, former: Former) -> None:
    """Remember the exact keys in place of the rounded ones, so that each stands in only once. Call in `writing()`."""
    rounded = SeenKey.objects.filter(workflow_id=workflow_id, rounded=True)
    found = rounded.filter(digest__in={digest for digests in former.values() for digest in digests})
    if seen := set(found.values_list("digest", flat=True)):
        sql.insert_keys((workflow_id, exact) for exact, digests in former.items() if seen.intersection(digests))
        found.update(rounded=False)


def _rounded(key: str) -> set[str]:
    """As a template spelled it, and as JSON did."""
    long = {digits: float(digits) for digits in DECIMAL.findall(key) if isinstance(read_decimal(digits), LongDecimal)}
    return {
        DECIMAL.sub(lambda found: spell(long[found[0]]) if found[0] in long else found[0], key)  # noqa: B023
        for spell in (as_text, jsontext.dumps)
        if long
    }
