"""The comparisons that filter steps, `if` and `where` share."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from automate.core.errors import ExpressionError, InvalidInput
from automate.core.expressions.files import check_comparison
from automate.core.expressions.patterns import find_matches
from automate.core.times import parse_time
from automate.core.values import as_number, as_text, describe, equals, is_empty
from automate.core.wording import did_you_mean
from connectors.sdk.values import CONTAINERS, GROUPED, is_number


class Unreadable(Exception):
    """A value is not of the kind that an ordering check compares."""


@dataclass(frozen=True)
class Check:
    label: str
    test: Callable[[Any, Any], bool]
    negated: bool = False
    # What both sides are read as: "value", "number", "time" or "pattern"; "presence" has one side.
    reads: str = "value"

    @property
    def takes_value(self) -> bool:
        return self.reads != "presence"

    def apply(self, actual: Any, value: Any, timezone: str, ignore_case: bool = False) -> tuple[bool, str]:
        """Whether the check passes, and a note if a side could not be read."""
        if self.takes_value and (isinstance(actual, CONTAINERS) or isinstance(value, CONTAINERS)):
            check_comparison(actual, value)
        try:
            if self.reads == "number":
                actual, value = _number(actual), _number(value)
            elif self.reads == "time":
                actual, value = _time(actual, timezone), _time(value, timezone)
            elif self.reads == "pattern":
                value = (as_text(value), ignore_case)
            elif ignore_case:
                actual, value = _fold_case(actual), _fold_case(value)
        except Unreadable as reason:
            return False, str(reason)
        return self.test(actual, value) != self.negated, ""


def find_check(name: Any) -> Check:
    if isinstance(name, str) and name in CHECKS:
        return CHECKS[name]
    hint = did_you_mean(as_text(name), CHECKS) or f" The checks are {', '.join(CHECKS)}."
    raise ExpressionError(f"There is no check named {describe(name)}.{hint}")


def is_equal(a: Any, b: Any) -> bool:
    """A number also equals its spelling with grouped thousands. A leading zero or plus makes that a code."""
    number, text = (a, b) if is_number(a) else (b, a)
    if is_number(number) and isinstance(text, str) and GROUPED.fullmatch(text) and text[0] not in "0+":
        return as_number(text) == as_number(number)
    return equals(a, b)


def _number(value: Any) -> int | Decimal:
    if (number := as_number(value)) is None:
        raise Unreadable(f"{describe(value)} is not a number.")
    return number


def _time(value: Any, timezone: str) -> float:
    try:
        return parse_time(value, timezone).timestamp()
    except InvalidInput as error:
        raise Unreadable(str(error)) from None


def _fold_case(value: Any) -> Any:
    if isinstance(value, list):
        return [_fold_case(item) for item in value]
    if isinstance(value, dict):
        return {key.casefold(): _fold_case(item) for key, item in value.items()}
    return value.casefold() if isinstance(value, str) else value


def _has_spelling(value: Any) -> bool:
    return isinstance(value, str | int | float)


def _on_texts(test: Callable[[str, str], bool]) -> Callable[[Any, Any], bool]:
    return lambda a, b: _has_spelling(a) and _has_spelling(b) and test(as_text(a), as_text(b))


def _contains(actual: Any, value: Any) -> bool:
    if isinstance(actual, list | dict):
        return any(is_equal(item, value) for item in actual)
    return _on_texts(operator.contains)(actual, value)


def _one_of(actual: Any, choices: Any) -> bool:
    if isinstance(choices, str):
        choices = [choice for part in re.split(r"[,\n]", choices) if (choice := part.strip())]
    return _contains(choices if isinstance(choices, list | dict) else [choices], actual)


def _matches(actual: Any, pattern: tuple[str, bool]) -> bool:
    source, ignore_case = pattern
    return _has_spelling(actual) and bool(find_matches(source, as_text(actual), 1, ignore_case))


CHECKS = {
    "equals": Check("equals", is_equal),
    "not_equals": Check("does not equal", is_equal, negated=True),
    "contains": Check("contains", _contains),
    "not_contains": Check("does not contain", _contains, negated=True),
    "exists": Check("exists", lambda actual, _: actual is not None, reads="presence"),
    "not_exists": Check("does not exist", lambda actual, _: actual is None, reads="presence"),
    "is_empty": Check("is empty", lambda actual, _: is_empty(actual), reads="presence"),
    "not_empty": Check("is not empty", lambda actual, _: not is_empty(actual), reads="presence"),
    "greater_than": Check("is greater than", operator.gt, reads="number"),
    "less_than": Check("is less than", operator.lt, reads="number"),
    "at_least": Check("is at least", operator.ge, reads="number"),
    "at_most": Check("is at most", operator.le, reads="number"),
    "starts_with": Check("starts with", _on_texts(str.startswith)),
    "ends_with": Check("ends with", _on_texts(str.endswith)),
    "one_of": Check("is one of", _one_of),
    "not_one_of": Check("is not one of", _one_of, negated=True),
    "matches": Check("matches the pattern", _matches, reads="pattern"),
    "not_matches": Check("does not match the pattern", _matches, negated=True, reads="pattern"),
    "before": Check("is before", operator.lt, reads="time"),
    "after": Check("is after", operator.gt, reads="time"),
}
