"""Whether a list goes on, for an API whose pages do not say. The next page is asked for, to see."""

import re
from collections.abc import Iterator
from typing import Any

from connectors.sdk.context import Context
from connectors.sdk.http.paging import MORE, PAGE_NOTES
from connectors.sdk.openapi.blueprint import Endpoint, Slot
from connectors.sdk.openapi.document import snake_case
from connectors.sdk.values import as_text, dig

PAGE = re.compile(r"page(_?(number|num|no|index))?")
OFFSET = re.compile(r"(page_)?(offset|skip|start_at)")
AFTER_ID = re.compile(r"starting_after|(after|since)_id")
CURSOR = re.compile(r"(\w+_)?(cursor|token)|offset|after")
NO_SUCH_PAGE = (400, 404, 416, 422)


def further_page(ctx: Context, endpoint: Endpoint, path: str, body: Any, options: dict[str, Any]) -> str | None:
    """The parameter that brings more items. An author who fills it in is paging by hand."""
    if not (items := _only_list(body)) or _speaks_of_more(body):
        return None
    places = ((slot.key, list(_places(slot, body, items))) for slot in endpoint.slots if slot.place == "query")
    key, values = next(((key, values) for key, values in places if values), ("", []))
    first = ctx.http.last
    for value in [] if key in options["params"] else values:
        asked = options | {"params": options["params"] | {key: value}}
        response = ctx.http.get(path, accept_status=NO_SUCH_PAGE, **asked)
        found = _only_list(response.json()) if response.status < 400 else None
        if found and _identities(found) - _identities(items):
            return key
    ctx.http.last = first  # A raw response shows the page that the step gives.
    return None


def _places(slot: Slot, body: Any, items: list[Any]) -> Iterator[Any]:
    name = snake_case(slot.key)
    if CURSOR.fullmatch(name) and isinstance(cursor := dig(body, slot.key), str) and cursor:
        yield cursor
    elif PAGE.fullmatch(name):
        # Unless the file says so, nobody knows whether the first page was 0 or 1.
        yield from [slot.bounds["min"] + 1] if "min" in slot.bounds else [1, 2]
    elif OFFSET.fullmatch(name):
        yield len(items)
    elif AFTER_ID.fullmatch(name) and (last := dig(items[-1], "id")) is not None:
        yield last


def _only_list(body: Any) -> list[Any] | None:
    lists = [part for part in (body.values() if isinstance(body, dict) else [body]) if isinstance(part, list) and part]
    return lists[0] if len(lists) == 1 else None


def _speaks_of_more(body: Any) -> bool:
    """A page with a `has_more` or a `next` that is empty has said that it is the last."""
    names = {re.sub("[^a-z]", "", key.lower()): value for key, value in body.items()} if isinstance(body, dict) else {}
    return any(
        MORE.fullmatch(name) or (PAGE_NOTES.fullmatch(name) and _speaks_of_more(value)) for name, value in names.items()
    )


def _identities(items: list[Any]) -> set[str]:
    return {as_text(dig(item, "id", item)) for item in items}
