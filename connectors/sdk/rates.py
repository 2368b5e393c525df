"""How often a connection may be called. The engine keeps the count, for all runs and machines."""

import re
from collections.abc import Callable
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from connectors.sdk.forms.fields import Field

# A wait up to this long is not worth giving up the thread for.
BRIEF_SECONDS = 5
MAX_CALLS = 100_000
UNIT_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400}
SPELLING = re.compile(r"(\d{1,9}) *(?:/|per) *(\d{0,5}) *(s|sec|m|min|h|hr|d|(?:second|minute|hour|day)s?)")


class Rate(NamedTuple):
    calls: int
    seconds: int

    @classmethod
    def parse(cls, text: str) -> "Rate":
        if not (found := SPELLING.fullmatch(text.strip().lower())):
            raise ValueError("must be calls and a time, such as 5/s, 100/m, 1000/h or 5/2s")
        unit = next(seconds for name, seconds in UNIT_SECONDS.items() if name[0] == found[3][0])
        rate = cls(int(found[1]), int(found[2] or 1) * unit)
        if not (1 <= rate.calls <= MAX_CALLS and 1 <= rate.seconds <= UNIT_SECONDS["day"]):
            raise ValueError(f"must be 1 to {MAX_CALLS:,} calls, in a time from a second to a day")
        return rate


class Pacer:
    """Holds one call's requests to its connection's rate. This one holds nothing back."""

    def book(self, within: float) -> float:
        """The seconds until the next request may leave; ask again after them. StepError if more than `within`."""
        return 0

    def spend(self) -> None:
        """The request is leaving."""

    def release(self) -> None:
        """The call has something else to wait for first, so another may have its booking."""

    def pause(self, seconds: float) -> None:
        """The service has asked that nobody call it for this long."""


def rate_field(usual: str) -> Callable[..., None]:
    """The field of every connection, whose service allows `usual` if anyone knows."""
    if_empty = f"Empty means {usual}, which the service allows." if usual else "Empty means no limit."
    field = Field("Rate limit", f"The most calls, such as 5/s or 100/m. Others wait. {if_empty}", advanced=True)

    def fields(rate_limit: Annotated[str, AfterValidator(_check), field] = "") -> None: ...

    return fields


def _check(text: str) -> str:
    if text:
        Rate.parse(text)
    return text
