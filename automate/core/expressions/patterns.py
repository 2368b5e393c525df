"""Regular expressions written by users, bounded in time and memory."""

import re
from contextlib import suppress
from functools import lru_cache
from itertools import islice

import regex

from automate.core.errors import ExpressionError
from automate.core.limits import MAX_TEMPLATE_SECONDS
from automate.core.values import describe

MAX_PATTERN_CHARACTERS = 10_000
MAX_UNROLLED_PARTS = 50_000
QUICK_SECONDS = 0.01
PART = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{\s*(?P<count>\d[\d\s]*)(?:,[\d\s]*)?\}|\S", re.DOTALL)


@lru_cache(maxsize=128)
def compile_pattern(pattern: str, ignore_case: bool = False) -> regex.Pattern[str]:
    if len(pattern) > MAX_PATTERN_CHARACTERS or _unrolled_parts(pattern) > MAX_UNROLLED_PARTS:
        raise ExpressionError(f"The pattern {describe(pattern)} is too long or repeats too much.")
    try:
        return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0, cache_pattern=False)
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise ExpressionError(f"The pattern {describe(pattern)} is not valid: {error}.") from None


def find_matches(pattern: str, text: str, most: int, ignore_case: bool = False) -> list[regex.Match[str]]:
    compiled = compile_pattern(pattern, ignore_case)
    # Getting the interpreter lock back costs more than most searches, so only a slow one lets other threads run.
    for concurrent, timeout in ((False, QUICK_SECONDS), (True, MAX_TEMPLATE_SECONDS)):
        with suppress(TimeoutError, MemoryError):
            return list(islice(compiled.finditer(text, concurrent=concurrent, timeout=timeout), most))
    raise ExpressionError(
        f"The pattern {describe(pattern)} took more than its limit of {MAX_TEMPLATE_SECONDS:g} s. Simplify it."
    )


def _unrolled_parts(pattern: str) -> int:
    """`regex` compiles x{n} to n copies of x, with no timeout, so nested counts multiply."""
    groups, last = [0], 0
    for part in PART.finditer(pattern):
        if part[0] == "(":
            groups.append(0)
        elif part[0] == ")" and len(groups) > 1:
            last = groups.pop()
            groups[-1] += last
        elif part["count"] or part[0] == "+":
            groups[-1] += last * int("".join((part["count"] or "1").split())[:10])
        else:
            last = 1
            groups[-1] += 1
    return sum(groups)
