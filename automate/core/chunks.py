from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Python 3.11 has no `itertools.batched`."""
    rest = iter(items)
    while chunk := list(islice(rest, size)):
        yield chunk
