"""JSON that is written a part at a time, so that the whole need never be in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from automate.core.jsontext import dumps


@dataclass
class Members:
    """An object whose values may be `Members` or iterators too. An iterator stands for a list."""

    pairs: Iterable[tuple[str, Any]]


def parts(value: Any, indent: int | None = None, depth: int = 0) -> Iterator[str]:
    """Joined, they are what `dumps` gives. A plain value is never split."""
    margin, colon = ("\n" + " " * indent * depth, ": ") if indent else ("", ":")
    if isinstance(value, Members):
        opening, closing, inside = "{", "}", ((dumps(name) + colon, each) for name, each in value.pairs)
    elif isinstance(value, Iterator):
        opening, closing, inside = "[", "]", (("", each) for each in value)
    else:
        yield dumps(value, indent).replace("\n", margin) if indent else dumps(value)
        return
    before = opening
    for label, each in inside:
        yield before + margin + " " * (indent or 0) + label
        yield from parts(each, indent, depth + 1)
        before = ","
    yield opening + closing if before == opening else margin + closing


def whole(value: Any) -> Any:
    if isinstance(value, Members):
        return {name: whole(each) for name, each in value.pairs}
    return list(map(whole, value)) if isinstance(value, Iterator) else value
