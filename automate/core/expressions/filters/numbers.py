"""Arithmetic on numbers as they are written, not on their binary approximations."""

import math
import operator
from decimal import Context
from fractions import Fraction
from typing import Any

from automate.core.errors import ExpressionError
from automate.core.expressions.filters.registry import register
from automate.core.values import as_number, as_text, describe
from connectors.sdk.values import read_decimal, read_number

Exact = int | Fraction

MAX_DIGITS = 300
TOO_LARGE = 10**MAX_DIGITS
MAX_PLACES = 100
MOST_PLACES_UNIT = 10**MAX_PLACES
EXACT = Context(prec=MAX_DIGITS + MAX_PLACES)
FLOAT_DIGITS = 16
FEWEST_PLACES = 6
# ISO 4217 currencies whose minor unit is not a hundredth.
CURRENCY_PLACES = {
    **dict.fromkeys(["BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "VND", "VUV"], 0),
    **dict.fromkeys(["XAF", "XOF", "XPF"], 0),
    **dict.fromkeys(["BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"], 3),
}
# Stripe goes on counting ISK and UGX in hundredths, and has no fractions of MGA.
STRIPE_PLACES = CURRENCY_PLACES | {"ISK": 2, "UGX": 2, "MGA": 0}
CURRENCY_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}


def exact(value: Any) -> Exact:
    number = value if type(value) is Fraction else as_number(value)
    if number is None:
        raise ExpressionError(f"{describe(value)} is not a number.")
    return _bounded(number if isinstance(number, int) else Fraction(number))


def whole(value: Any) -> int:
    number = exact(value)
    if number.denominator != 1:
        raise ExpressionError(f"{describe(value)} is not a whole number.")
    return int(number)


def to_json_number(result: Any) -> Any:
    if not isinstance(result, int | Fraction):
        return result
    if _bounded(result).denominator == 1:
        return int(result)
    if MOST_PLACES_UNIT % result.denominator == 0:
        return read_decimal(format(EXACT.divide(result.numerator, result.denominator), "f"))
    # Its decimals never end. A float has room for enough of them, unless the number is large.
    if abs(result) >= 10 ** (FLOAT_DIGITS - FEWEST_PLACES):
        return to_json_number(round(result, FEWEST_PLACES))
    return round(result) if float(result).is_integer() else float(result)


def _bounded(number: Exact) -> Exact:
    if abs(number.numerator) >= TOO_LARGE * number.denominator:
        raise ExpressionError(f"The number is larger than the limit of {MAX_DIGITS} digits.")
    return number


def _divisor(value: Any) -> Exact:
    if not (number := exact(value)):
        raise ExpressionError("Cannot divide by zero.")
    return number


@register(arithmetic=True, on_integers=operator.add)
def plus(value: Any, number: Any) -> Exact:
    """Add a number."""
    return exact(value) + exact(number)


@register(arithmetic=True, on_integers=operator.sub)
def minus(value: Any, number: Any) -> Exact:
    """Subtract a number."""
    return exact(value) - exact(number)


@register(arithmetic=True, on_integers=operator.mul)
def times(value: Any, number: Any) -> Exact:
    """Multiply by a number."""
    return exact(value) * exact(number)


@register(arithmetic=True)
def divided_by(value: Any, number: Any) -> Exact:
    """Divide, keeping the fraction."""
    return Fraction(exact(value), _divisor(number))


@register(arithmetic=True)
def modulo(value: Any, number: Any) -> Exact:
    """The remainder of a division."""
    return exact(value) % _divisor(number)


@register(arithmetic=True)
def abs_(value: Any) -> Exact:
    """The number without its sign."""
    return max(exact(value), -exact(value))


@register(arithmetic=True)
def at_least(value: Any, number: Any) -> Exact:
    """Raise the value to a minimum."""
    return max(exact(value), exact(number))


@register(arithmetic=True)
def at_most(value: Any, number: Any) -> Exact:
    """Lower the value to a maximum."""
    return min(exact(value), exact(number))


@register(arithmetic=True)
def ceil(value: Any) -> int:
    """Round up to a whole number."""
    return math.ceil(exact(value))


@register(arithmetic=True)
def floor(value: Any) -> int:
    """Round down to a whole number."""
    return math.floor(exact(value))


@register(arithmetic=True)
def round_(value: Any, places: Any = 0) -> Exact:
    """Round to a number of decimal places; a half goes away from zero."""
    if abs(places := whole(places)) > MAX_PLACES:
        raise ExpressionError(f"At most {MAX_PLACES} places are possible.")
    number, unit = exact(value), Fraction(10) ** -places
    return math.floor(abs(number) / unit + Fraction(1, 2)) * (unit if number >= 0 else -unit)


@register(arithmetic=True)
def to_number(value: Any, *, decimal: Any = ".") -> Exact:
    """Read text as a number. Thousands may be grouped; give decimal: "," for 1.234,50."""
    if not isinstance(value, str):
        return exact(value)
    if decimal not in (".", ","):
        raise ExpressionError('decimal must be "." or ",".')
    if (number := read_number(value, decimal_comma=decimal == ",")) is None:
        raise ExpressionError(f'{describe(value)} is not a number with decimal: "{decimal}".')
    return exact(Fraction(number))


@register(arithmetic=True)
def format_number(value: Any, places: Any = 0, *, thousands: Any = ",", decimal: Any = ".") -> str:
    """Write a number with fixed decimal places and grouped thousands."""
    number, places = round_(value, places), max(whole(places), 0)
    units, fraction = divmod(int(abs(number) * 10**places), 10**places)
    text = f"{'-' if number < 0 else ''}{units:,}".replace(",", as_text(thousands)[:1])
    return f"{text}{as_text(decimal)[:1]}{fraction:0{places}}" if places else text


@register(arithmetic=True)
def money(value: Any, currency: Any = "", *, thousands: Any = ",", decimal: Any = ".") -> str:
    """Write an amount with its currency's sign or code and decimal places (two without a currency)."""
    code = _currency_code(currency)
    text = format_number(value, CURRENCY_PLACES.get(code, 2), thousands=thousands, decimal=decimal)
    sign = CURRENCY_SIGNS.get(code, f"{code} " if code.isalpha() else code)
    return f"-{sign}{text[1:]}" if text.startswith("-") else sign + text


@register(arithmetic=True)
def stripe_amount(value: Any, currency: Any) -> Exact:
    """An amount from Stripe in whole units of its currency: 1250 is 12.5 dollars, but 1250 yen."""
    return Fraction(exact(value), 10 ** STRIPE_PLACES.get(_currency_code(currency), 2))


def _currency_code(currency: Any) -> str:
    if len(code := as_text(currency).strip().upper()) > 3:
        raise ExpressionError(f"{describe(currency)} is not a currency code such as EUR.")
    return code
