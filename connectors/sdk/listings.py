"""Reading a service's long lists without reading all of them on every poll."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from typing import Any

from connectors.sdk.context import Context
from connectors.sdk.http.paging import patiently

Page = list[dict[str, Any]]

MAX_PAGES = 1000  # For a dropdown. A poll reads as many as it must.
# One search gives at most 10,000 results at HubSpot, and 25,000 at Shopify.
SEARCH_DEPTH = 9000
# How late an item may appear in a list, as when a search index lags, and still be noticed.
OVERLAP_SECONDS = 86_400


def cursor_pages(ctx: Context, fetch: Callable[[Any], tuple[Page, Any]]) -> Iterator[Page]:
    """For cursors that travel in the body. `fetch` takes one, at first None, and gives a page and the next one."""
    cursor, used = None, set()
    while True:
        page, cursor = patiently(ctx.http, partial(fetch, cursor)) if cursor else fetch(None)
        yield page
        if not cursor or cursor in used:
            return
        used.add(cursor)


def search_pages(
    ctx: Context, search: Callable[[Any, float | None], tuple[Page, Any]], created: Callable[[dict[str, Any]], str]
) -> Iterator[Page]:
    """For a search, newest first, that goes only so deep. Before that, another begins at the time it has reached.

    `search` takes a cursor and the latest time to include, in Unix seconds, both at first None.
    """
    depth = 0

    def fetch(place: tuple[Any, float | None] | None) -> tuple[Page, Any]:
        nonlocal depth
        cursor, until = place or (None, None)
        page, following = search(cursor, until)
        depth = len(page) + (depth if cursor else 0)
        if following and page and depth >= SEARCH_DEPTH and (reached := seconds(created(page[-1]))) != until:
            return page, (None, reached)
        return page, following and (following, until)

    return cursor_pages(ctx, fetch)


def recent(
    ctx: Context,
    pages: Iterable[Page],
    created: Callable[[dict[str, Any]], str | float],
    keep: Callable[[dict[str, Any]], Any] = bool,
    overlap_seconds: float = OVERLAP_SECONDS,
) -> Iterator[Page]:
    """Pages that come newest first, ended where the items are too old to be new. A baseline thus takes one request.

    `created` gives an item's time, in ISO 8601 or Unix seconds. Items that `keep` refuses are left out.
    """
    ctx.ends_by_itself = True
    floor = ((ctx.earlier or {}) if ctx.baseline else ctx.cursor).get("floor")
    for number, page in enumerate(filter(None, pages)):
        times = [seconds(created(item)) for item in page]
        if number == 0:
            # An item that is dated in the future must not hide those that come until then.
            newest = min(max(times), service_time(ctx))
            floor = newest if ctx.baseline and ctx.earlier is None else floor
            ctx.cursor = {"floor": max(floor or 0, newest - overlap_seconds)}
        kept = [item for item, time in zip(page, times, strict=True) if time >= (floor or 0) and keep(item)]
        # Even an empty page earns the next one its time. Someone waits for a sample, so that search gets none.
        if kept or not ctx.sampling:
            yield kept
        if min(times) < (floor or 0):
            return


def service_time(ctx: Context) -> float:
    """Unix seconds by the clock that dates the items, as its last answer gave them, or else by ours."""
    date = parsedate_tz(ctx.http.last.headers.get("date", "")) if ctx.http.last else None
    return mktime_tz(date) if date else datetime.now(UTC).timestamp()


def seconds(time: str | float) -> float:
    return datetime.fromisoformat(time).timestamp() if isinstance(time, str) else time
