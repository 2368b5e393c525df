from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Python 3.11 has no `itertools.batched`."""
    rest = iter(items)
    while chunk := list(islice(rest, size)):
        yield chunk


def chunks_by_size(sized: Iterable[tuple[Item, int]], most_items: int, most_bytes: int) -> Iterator[list[Item]]:
    """A chunk ends with the item that fills it."""
    chunk, total = [], 0
    for item, size in sized:
        chunk.append(item)
        if (total := total + size) >= most_bytes or len(chunk) == most_items:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk
