"""Reading a path from JSON data, and saying exactly what is missing."""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import islice
from typing import Any

from automate.core.errors import ExpressionError
from automate.core.expressions.context import Scope
from automate.core.expressions.notation import write_path
from automate.core.expressions.tree import Reference
from automate.core.values import Placeholder, as_text, describe, shorten
from connectors.sdk.values import ABSENT, child

MAX_KEYS_NAMED = 30
STEP_OUTPUT = re.compile(r"step[0-9]+|steps\.[\w-]+|steps\[[^]]*\]")


class MissingField(ExpressionError):
    """An expression needs a field that the data does not have."""


class Missing:
    """What a path that leads nowhere gives. It fails only once it is used, as `default` may still replace it."""

    __slots__ = ("explain",)

    def __init__(self, explain: Callable[[], str]) -> None:
        self.explain = explain


# What `| optional` makes of a missing value.
OMITTED = Missing(lambda: "An optional value is missing.")


def present(value: Any) -> Any:
    if type(value) is not Missing:
        return value
    if value is OMITTED:
        return None
    raise MissingField(value.explain())


def look_up(scope: Scope, path: Sequence[Any], origin: Reference) -> Any:
    holder: Any = scope
    for depth, key in enumerate(path):
        if type(holder) is Missing:
            return holder
        if type(holder) is Placeholder:
            return placeholder_for(path)
        if (value := child(holder, as_text(key) if isinstance(key, float) else key)) is ABSENT:
            if is_sampled(scope, path) or is_sampled(scope, origin):
                return placeholder_for(path)
            return Missing(lambda: _explain(path, depth, holder))  # noqa: B023 (the loop ends here)
        holder = value
    return holder


def is_sampled(scope: Scope, path: Sequence[Any]) -> bool:
    return any(tuple(path[: len(root)]) == tuple(root) for root in scope.sampled)


def placeholder_for(path: Sequence[Any]) -> Placeholder:
    return Placeholder(f"[{_spell(path)}]")


def name_keys(keys: Collection[str]) -> str:
    more = f" and {len(keys) - MAX_KEYS_NAMED} more" if len(keys) > MAX_KEYS_NAMED else ""
    return ", ".join(shorten(key) for key in islice(keys, MAX_KEYS_NAMED)) + more


def _spell(path: Sequence[Any]) -> str:
    return write_path(key if type(key) is int else shorten(as_text(key)) for key in path)


def _explain(path: Sequence[Any], depth: int, holder: Any) -> str:
    owner = _spell(path[:depth])
    if STEP_OUTPUT.fullmatch(_spell(path[: depth + 1])):
        return f"{_spell(path)} is missing: that step has not run. If it may be skipped, add | default or | optional."
    if not depth:
        found = f"the names here are {name_keys(holder)}" if holder else "there is no data here"
    elif isinstance(holder, dict):
        found = f"{owner} has the keys {name_keys(holder)}" if holder else f"{owner} is empty"
    elif isinstance(holder, list):
        found = f"{owner} is a list of {len(holder)}"
    else:
        found = f"{owner} is {'text' if isinstance(holder, str) else describe(holder)}"
    return f"{_spell(path)} is missing: {found}."
