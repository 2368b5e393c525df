"""Filters on times. They work in the workflow's time zone unless given another."""

import calendar
import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from automate.core.errors import ExpressionError
from automate.core.expressions.context import Context
from automate.core.expressions.filters.numbers import exact, to_json_number
from automate.core.expressions.filters.registry import register
from automate.core.times import UNIT_SECONDS, duration_parts, parse_time, parse_zone
from automate.core.values import as_number, as_text, describe

UNIT_MONTHS = {"mo": 1, "month": 1, "months": 1, "y": 12, "year": 12, "years": 12}
DAY_SECONDS = UNIT_SECONDS["day"]
MAX_FORMAT_CHARACTERS = 200
DIRECTIVE = re.compile(r"%(:z|.)")


def _moment(context: Context, value: Any, timezone: Any = None, input_format: Any = None) -> datetime:
    zone = parse_zone(as_text(timezone) or context.scope.timezone)
    try:
        if input_format is None:
            moment = parse_time(value, zone.key)
        else:
            moment = datetime.strptime(as_text(value).strip(), _format(input_format))
            moment = moment if moment.tzinfo else moment.replace(tzinfo=zone)
        return moment.astimezone(UTC).astimezone(zone)
    except (ValueError, OverflowError, re.error):
        expected = "" if input_format is None else f" in the format {describe(input_format)}"
        raise ExpressionError(f"Cannot read {describe(value)} as a time{expected}.") from None


def _format(value: Any) -> str:
    text = as_text(value)
    if "%" not in text or len(text) > MAX_FORMAT_CHARACTERS:
        raise ExpressionError(f'{describe(value)} is not a date format. Write it like "%Y-%m-%d %H:%M".')
    return text


def _iso(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


@register()
def date(context: Context, value: Any, format: Any = None, input_format: Any = None, *, timezone: Any = None) -> Any:
    """Write a time in a strftime format, or as ISO 8601. input_format reads spellings other than ISO, RFC and Unix."""
    if value in (None, ""):
        return value
    moment = _moment(context, value, timezone, input_format)
    if format is None:
        return _iso(moment)
    offset = moment.strftime("%z")
    # The C library takes %s in the machine's zone, and lacks Liquid's other two.
    own = {
        "s": str(calendar.timegm(moment.utctimetuple())),
        "L": f"{moment:%f}"[:3],
        ":z": f"{offset[:3]}:{offset[3:]}",
    }
    return moment.strftime(DIRECTIVE.sub(lambda match: own.get(match[1], match[0]), _format(format)))


@register()
def to_unix(context: Context, value: Any) -> int:
    """A time as whole seconds since 1970."""
    return calendar.timegm(_moment(context, value).utctimetuple())


@register()
def date_add(context: Context, value: Any, amount: Any, unit: Any = "", *, timezone: Any = None) -> str:
    """Move a time by "2h", "-1d 12h", or an amount and a unit. Days, weeks, months and years keep the time of day."""
    if (number := as_number(amount)) is not None:
        amount, unit = format(Decimal(number), "f"), unit or "seconds"
    text = f"{as_text(amount)} {as_text(unit)}".strip()
    parts = duration_parts(text.removeprefix("-").removeprefix("+"))
    if not parts:
        raise ExpressionError(f'Cannot read {describe(text)} as a duration. Write it like "2h" or "-1 month".')
    moment = _moment(context, value, timezone)
    try:
        for size, name in parts:
            moment = _move(moment, -size if text.startswith("-") else size, name)
    except (ValueError, OverflowError):
        raise ExpressionError("The time would be outside the years 1 to 9999.") from None
    return _iso(moment)


def _move(moment: datetime, amount: float, unit: str) -> datetime:
    zone = moment.tzinfo
    if unit in UNIT_MONTHS:
        if (months := amount * UNIT_MONTHS[unit]) % 1:
            raise ExpressionError("Months have different lengths, so give a whole number of them.")
        year, month = divmod(moment.year * 12 + moment.month - 1 + int(months), 12)
        moved = moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1]))
    else:
        seconds = _seconds_in(unit)
        moved = (moment if seconds >= DAY_SECONDS else moment.astimezone(UTC)) + timedelta(seconds=amount * seconds)
    return moved.astimezone(UTC).astimezone(zone)


def _seconds_in(unit: str) -> float:
    if unit not in UNIT_SECONDS:
        raise ExpressionError(f"{describe(unit)} is not a unit such as seconds, minutes, hours, days or weeks.")
    return UNIT_SECONDS[unit]


@register()
def date_diff(context: Context, value: Any, earlier: Any, unit: Any = "seconds") -> Any:
    """How long after another time this one is, in seconds, minutes, hours, days or weeks."""
    seconds = _seconds_in(as_text(unit).lower())
    end, start = _moment(context, value), _moment(context, earlier)
    # Within one zone Python subtracts clock readings, so a day on which the clocks change is still one day.
    span = end - start if seconds >= DAY_SECONDS else end.astimezone(UTC) - start.astimezone(UTC)
    return to_json_number(Fraction(exact(span.total_seconds()), exact(seconds)))


@register()
def start_of(context: Context, value: Any, unit: Any, *, timezone: Any = None) -> str:
    """The start of a time's hour, day, week (Monday), month or year."""
    hour = _moment(context, value, timezone).replace(minute=0, second=0, microsecond=0)
    day = hour.replace(hour=0, fold=0)
    starts = {
        "hour": hour,
        "day": day,
        "week": day - timedelta(days=day.weekday()),
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }
    if as_text(unit) not in starts:
        raise ExpressionError(f"The unit must be one of {', '.join(starts)}, not {describe(unit)}.")
    return _iso(starts[unit].astimezone(UTC).astimezone(hour.tzinfo))
