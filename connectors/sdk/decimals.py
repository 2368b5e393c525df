"""Decimals with more digits than a float holds, such as 12345678901234567.89. All others are plain floats."""

import re
import secrets
from decimal import Context, Decimal
from typing import Any, Self

from pydantic_core import SchemaSerializer, core_schema

# Whatever is spelled in this many characters, with no exponent, comes back from a float unchanged.
SAFE_CHARACTERS = 15
JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
# pydantic can write the digits only as text. This marks the quotes to take away, and data cannot guess it.
MARK = secrets.token_hex(16)
LENIENT = Context(traps=[])


def _marked(number: "LongDecimal", info: core_schema.SerializationInfo) -> str | float:
    """Only for a writer that gives MARK as its context, and so will call `unmarked`."""
    return f"{MARK}{number!r}{MARK}" if info.context == MARK else float(number)


class LongDecimal(float):
    """It is written and compared by its own digits. Code that calculates with it as a float gets the nearest one."""

    __slots__ = ("_digits",)
    _digits: str
    __pydantic_serializer__ = SchemaSerializer(
        core_schema.float_schema(
            serialization=core_schema.plain_serializer_function_ser_schema(_marked, info_arg=True, when_used="json")
        )
    )

    def __new__(cls, digits: str) -> Self:
        number = super().__new__(cls, digits)
        number._digits = digits if JSON_NUMBER.fullmatch(digits) else str(Decimal(digits))
        return number

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return LongDecimal, (self._digits,)

    def __repr__(self) -> str:
        return self._digits

    def __eq__(self, other: object) -> bool:
        return isinstance(other, int | float) and (repr(other) == self._digits or _exact(other) == _exact(self))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(float(self))

    def is_integer(self) -> bool:
        """Never, since `int` would give it the float's digits."""
        return False


def unmarked(json: str) -> str:
    return json.replace(f'"{MARK}', "").replace(f'{MARK}"', "")


def read_decimal(digits: str) -> float:
    """A plain float if it has the same value."""
    number = float(digits)
    if len(digits) <= SAFE_CHARACTERS and "e" not in digits.lower():
        return number
    is_held = repr(number) == digits or _exact(number) == Decimal(digits, LENIENT)
    return number if is_held else LongDecimal(digits)


def _exact(number: Any) -> Decimal:
    return Decimal(repr(number), LENIENT)
