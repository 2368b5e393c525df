"""Times and durations, as people and services write them."""

import re
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any
from zoneinfo import ZoneInfo

from automate.core.errors import InvalidInput
from automate.core.values import as_number, as_text, describe
from connectors.sdk.values import NUMBER

UNIT_SECONDS = {
    name: seconds
    for names, seconds in [
        ("ms millisecond milliseconds", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86_400),
        ("w week weeks", 604_800),
    ]
    for name in names.split()
}
MAX_DURATION_SECONDS = 100 * 366 * 86_400
MAX_SPELLING_CHARACTERS = 100
DURATION_PART = re.compile(r"(\d+(?:\.\d+)?|\.\d+)\s*([a-z]+)(?:\s*,|\s+and\b)?\s*", re.ASCII)

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# As seconds this would be the year 5138; as milliseconds it is 1973.
FIRST_UNIX_MILLISECOND = 10**11
ISO_8601 = re.compile(r"(?:\d{4}-|(?:19|20)\d\d)(?:\d\d-?\d\d|W\d\d-?\d)(?:[T ]\d.*)?")
# The standard library's reader skips what it does not know, such as PM or CEST, so it gets only the real thing.
RFC_2822 = re.compile(
    r"(?:[A-Z]{3,9},?\s*)?\d\d?\s+[A-Z]{3,9}\s+(?:\d\d){1,2}\s+\d\d?:\d\d(?::\d\d)?"
    r"(?:\s+(?P<zone>[+-]\d{4}|UTC?|GMT|Z|[ECMP][SD]T))?(?:\s*\(.*\))?"
)
DAY_AND_MONTH = re.compile(r"\d\d?[/.-]\d\d?[/.-]\d\d")
DATE_LIKE_DIGITS = re.compile(r"(?:19|20)\d\d(?:[01]\d(?:[0-3]\d[0-2]\d[0-5]\d(?:[0-5]\d)?)?)?")

# While a run is replayed, the Unix time that "now" meant in it.
pinned_now: ContextVar[float | None] = ContextVar("pinned_now", default=None)


def parse_duration(value: Any) -> float:
    """Seconds, from a number or from text such as `90s`, `1d 2h` or `2 hours`."""
    number = as_number(value)
    if number is None:
        parts = duration_parts(value)
        if not parts or any(unit not in UNIT_SECONDS for _, unit in parts):
            raise InvalidInput(f"Cannot read {describe(value)} as a duration. Write it like 90s, 15m, 2h or 1d 2h.")
        return parse_duration(sum(amount * UNIT_SECONDS[unit] for amount, unit in parts))
    if not 0 <= number <= MAX_DURATION_SECONDS:
        raise InvalidInput("A duration cannot be negative or longer than 100 years.")
    return float(number)


def duration_parts(value: Any) -> list[tuple[float, str]]:
    """The amounts and units that a text consists of; none if anything else is in it."""
    text = as_text(value).strip().lower()
    if len(text) > MAX_SPELLING_CHARACTERS or DURATION_PART.sub("", text):
        return []
    return [(float(amount), unit) for amount, unit in DURATION_PART.findall(text)]


def describe_duration(seconds: float) -> str:
    """Text such as `1d 2h`, which `parse_duration` reads back."""
    left = round(seconds * 1000)
    if 0 < left < 1000:
        return f"{left}ms"
    parts = []
    for unit in "dhm":
        amount, left = divmod(left, int(UNIT_SECONDS[unit]) * 1000)
        if amount:
            parts.append(f"{amount}{unit}")
    if left or not parts:
        parts.append(f"{left / 1000:g}s")
    return " ".join(parts)


def parse_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InvalidInput(f"{describe(name)} is not a time zone. Use a name such as Europe/Berlin.") from None


def parse_time(value: Any, timezone: str = "UTC") -> datetime:
    """A moment, from ISO 8601, RFC 2822, Unix time, `now` or `today`. One without an offset is in `timezone`."""
    zone = parse_zone(timezone)
    text = as_text(value).strip().upper()
    if DAY_AND_MONTH.match(text):
        raise InvalidInput(
            f"The date {describe(value)} is ambiguous: such spellings put either the day or the month first. "
            'Write it like 2026-04-03, or give its format: date: input_format: "%d/%m/%Y".'
        )
    if DATE_LIKE_DIGITS.fullmatch(text):
        raise InvalidInput(
            f"The date {describe(value)} is ambiguous: it could be a calendar date or a Unix time. "
            'Give its format, such as date: input_format: "%Y%m%d%H%M".'
        )
    with suppress(ValueError, OverflowError):
        if len(text) <= MAX_SPELLING_CHARACTERS and (moment := _read(text, zone)):
            return moment if moment.tzinfo else moment.replace(tzinfo=zone)
    raise InvalidInput(
        f"Cannot read {describe(value)} as a time. Use ISO 8601 (2026-04-03T09:30:00Z), RFC 2822 or Unix time."
    )


def iso(seconds: float) -> str:
    return (EPOCH + timedelta(seconds=seconds)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _now(zone: ZoneInfo) -> datetime:
    pinned = pinned_now.get()
    return datetime.now(zone) if pinned is None else datetime.fromtimestamp(pinned, zone)


def _read(text: str, zone: ZoneInfo) -> datetime | None:
    if text == "NOW":
        return _now(zone)
    if text == "TODAY":
        return _now(zone).replace(hour=0, minute=0, second=0, microsecond=0)
    if ISO_8601.fullmatch(text):
        return datetime.fromisoformat(text.replace(" UTC", "Z"))
    if NUMBER.fullmatch(text):
        count = float(text)
        return EPOCH + timedelta(seconds=count / 1000 if abs(count) >= FIRST_UNIX_MILLISECOND else count)
    if match := RFC_2822.fullmatch(text):
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=UTC) if match["zone"] == "-0000" else moment
    return None
