"""Which of the items that a source lists are new. The key decides, unless items that differ share one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

SHARED_KEY = "Its key does not tell it from another item, so it may be an edit of one that has run."

# Gives those of the keys that have been seen.
Known = Callable[[Iterable[str]], set[str]]


class Listed(NamedTuple):
    """An item without its data."""

    key: str
    content: str  # A digest.
    marks: Sequence[str]
    hints: Sequence[str]
    in_doubt: str
    page: int
    place: int  # Of its data.
    started_by: str = ""


class Sifted(NamedTuple):
    new: list[Listed]  # In the source's order, each with a key of its own.
    keys: list[str]  # All that is to be remembered, theirs included.


def sift(listed: Iterable[Listed], known: Known) -> Sifted:
    by_key = defaultdict[str, dict[str, Listed]](dict)
    for item in listed:
        by_key[item.key].setdefault(item.content, item)
    groups = [list(group.values()) for group in by_key.values()]
    seen = known(key for group in groups for key in (*_keys_of(group), *_signs_of_sharing(group)))
    new = [item for group in groups for item in _new_in(group, seen)]
    # What an item held when it came is what tells it from a later one with its key.
    first_contents = [_content_key(group[0]) for group in groups if group[0].key not in seen]
    keys = [key for group in groups for key in _keys_of(group) if key not in seen] + first_contents
    return Sifted(sorted(new, key=lambda item: item.place), keys)


def _new_in(group: list[Listed], seen: set[str]) -> Iterator[Listed]:
    first = group[0]
    if len(group) == 1 and not (first.marks and _count_key(first, 2) in seen):
        if first.key not in seen:
            yield first
        return
    shared = _shared_in(group)

    def unshared(keys: list[str]) -> Iterator[str]:
        return (key for key in keys if key not in shared and _shared_key(key) not in seen)

    own_keys = [next(unshared(_mark_keys(item)), _content_key(item)) for item in group]
    recognised = sum(key in seen for key in own_keys)
    # Only if an earlier item is missing can another be that one after an edit.
    is_one_missing = _count_key(first, recognised + 1) in seen
    # The one earlier item may have left no marks to know it by. Those that shared a key all have.
    may_be_unmarked = not recognised and _count_key(first, 2) not in seen
    for item, key in zip(group, own_keys, strict=True):
        if key in seen:
            continue
        is_hinted = any(hint in seen for hint in unshared(_hint_keys(item)))
        may_be_edit = is_one_missing and (key == _content_key(item) or may_be_unmarked or is_hinted)
        # An item may also be edited just as it slips from one page to the next.
        if may_be_edit or (first.key not in seen and item.page != first.page):
            yield item._replace(key=key, in_doubt=item.in_doubt or SHARED_KEY)
        else:
            yield item._replace(key=key)


def _keys_of(group: list[Listed]) -> Iterator[str]:
    for count, item in enumerate(group, 1):
        yield _count_key(item, count)
        yield from _mark_keys(item)
        yield from _hint_keys(item)
        if len(group) > 1:
            yield _content_key(item)
    yield from map(_shared_key, _shared_in(group) if len(group) > 1 else ())


def _signs_of_sharing(group: list[Listed]) -> Iterator[str]:
    """Items with marks are told apart even if they shared a key or a mark only in the past."""
    for item in group:
        if item.marks:
            yield from (_count_key(item, 2), _content_key(item))
            yield from map(_shared_key, (*_mark_keys(item), *_hint_keys(item)))


def _shared_in(group: list[Listed]) -> set[str]:
    uses = Counter(key for item in group for key in (*_mark_keys(item), *_hint_keys(item)))
    return {key for key, count in uses.items() if count > 1}


def _shared_key(key: str) -> str:
    return f"{key}\nshared"


def _count_key(item: Listed, count: int) -> str:
    """Seen once this many items have had its key at one time."""
    return item.key if count == 1 else f"{item.key}\ncount {count}"


def _content_key(item: Listed) -> str:
    return f"{item.key}\ncontent {item.content}"


def _mark_keys(item: Listed) -> list[str]:
    return [f"{item.key}\nmark {mark}" for mark in item.marks]


def _hint_keys(item: Listed) -> list[str]:
    return [f"{item.key}\nhint {hint}" for hint in item.hints]
