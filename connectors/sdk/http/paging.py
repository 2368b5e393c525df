"""Reading a list that comes a page at a time."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

from connectors.sdk.errors import StepError, bad_input
from connectors.sdk.forms.fields import Field
from connectors.sdk.forms.inputs import Problem, at_most_one
from connectors.sdk.http.caller import Caller
from connectors.sdk.http.client import Http, Request
from connectors.sdk.http.parameters import get_parameter, with_body, with_parameter
from connectors.sdk.http.response import Response
from connectors.sdk.network.limits import MAX_RESPONSE_BYTES, too_large
from connectors.sdk.network.urls import parse_url
from connectors.sdk.values import as_text, dig

Result = TypeVar("Result")

TRIES_PER_PAGE = 4

# How pages say that another follows, in lower case and without punctuation, and the objects in which they say it.
MORE = re.compile(r"has(more|next)(pages?)?|(odata)?next(page)?(url|uri|link|cursor|token|offset)?")
PAGE_NOTES = re.compile(r"meta|links|paging|pagination|pageinfo|responsemetadata")
PARAMETER_PLACE = Field("Parameter goes in", "The query, unless set. In JSON it is a path, such as variables.after.")


@dataclass(frozen=True)
class Paging:
    """Unless another way is named, the Link header leads to the next page."""

    items: Annotated[str, Field("Items", "Path to the list in each page, such as data.orders.")] = ""
    max_pages: Annotated[int, Field("Most pages", "The step fails if there are more.", min=1)] = 100
    next_url: Annotated[str, Field("Next page's address", "Path to it in each page.")] = ""
    cursor: Annotated[str, Field("Cursor", "Path to it in each page.")] = ""
    param: Annotated[str, Field("Cursor parameter", "The parameter that takes the cursor.")] = ""
    page_param: Annotated[str, Field("Page parameter", "The parameter that counts pages.")] = ""
    offset_param: Annotated[str, Field("Offset parameter", "The parameter that counts items to skip.")] = ""
    in_: Annotated[Literal["query", "body"] | None, PARAMETER_PLACE] = None

    @staticmethod
    def cross_check(values: Mapping[str, Any]) -> Iterator[Problem]:
        yield from at_most_one(values, "next_url", "cursor", "page_param", "offset_param")
        if bool(values["cursor"]) != bool(values["param"]):
            yield "param", "Paging by cursor needs both “cursor” and “param”."


@dataclass
class Place:
    """How far a list has been read. It is plain JSON, so that a step can go on from it after a wait."""

    number: int = 1
    url: str = ""  # Of the next page, after the first.
    body: str | None = None
    size: int = 0
    previous: list[Any] | None = None
    visited: dict[str, bool] = field(default_factory=dict)


class PagingHttp(Http):
    def pages(self, url: str, paging: Paging, method: str = "GET", **options: Any) -> Iterator[list[Any]]:
        """The items of each page, fetched only when asked for."""
        return read_pages(self, self.prepare(method, url, **options), paging, Place())

    def all_items(self, url: str, paging: Paging, method: str = "GET", **options: Any) -> list[Any]:
        return read_list(self, self.prepare(method, url, **options), paging)


def read_list(http: Http, first: Request, paging: Paging) -> list[Any]:
    """All items. If a page fails, the step's next attempt begins at that page."""
    progress, name = http.ctx.progress, f"{first.method} {first.url}"
    if progress is None or http.has_written:
        return [item for page in read_pages(http, first, paging, Place()) for item in page]
    saved = progress.pop(name, {"items": [], "place": {}})
    items, place, has_written = saved["items"], Place(**saved["place"]), False
    try:
        with http.behaving(can_resume=True):
            for page in read_pages(http, first, paging, place):
                items += page
                # No retry would send this page's request again.
                has_written, http.has_written = has_written or http.has_written, False
    except StepError:
        if place.number > 1:
            progress[name] = {"items": items, "place": vars(place)}
        raise
    http.has_written |= has_written
    return list(items)


def read_pages(http: Http, first: Request, paging: Paging, place: Place) -> Iterator[list[Any]]:
    counter = paging.page_param or paging.offset_param
    # A backlog past a limit would fail every check in the same way.
    is_limited = not _polls_service(http.ctx)
    if paging.in_ == "body" and first.method in ("GET", "HEAD") and first.body is None:
        raise bad_input(f"A {first.method} request has no body for the paging parameter.")
    request = replace(first, is_page=True)
    if place.url:
        request = with_body(request.to(parse_url(place.url)), place.body)
    while True:
        number = place.number
        counting, is_past_limit = bool(counter) and number > 1, is_limited and number > paging.max_pages
        # Counted pages end with one that is empty or absent, so that one more must be asked for.
        if is_past_limit and not counting:
            break
        try:
            send = partial(http.send, _with_own_key(request, first, number))
            response = send() if number == 1 else patiently(http, send)
        except StepError as error:
            if counting and error.status == 404:
                return
            raise
        if is_limited and place.size + len(response.content) > MAX_RESPONSE_BYTES:
            raise too_large()
        if response.status >= 400 and number == 1:
            return
        body = response.json()
        items = _items(response, body, paging.items)
        if number == 2 and items and items == place.previous and (name := counter or paging.param):
            raise _ignored(name, first, paging)
        if counter and (not items or items == place.previous):
            return
        if is_past_limit:
            break
        yield items
        following = _next_page(request, response, body, len(items), paging)
        named = paging.cursor or paging.next_url
        if following is None and number == 1 and named and (sign := sign_of_more(body)):
            raise response.error(f"The page has nothing at “{named}”, yet its “{sign}” shows that the list goes on.")
        place.visited[_fingerprint(request)] = True
        if following is None or _fingerprint(following) in place.visited:
            return
        request = following
        place.number, place.size, place.previous = number + 1, place.size + len(response.content), items
        place.url, place.body = str(request.url), None if request.body is first.body else (request.body or b"").decode()
    raise StepError("http", f"There are more than {paging.max_pages} pages. Raise “max_pages” or ask for less.")


def patiently(http: Http, fetch: Callable[[], Result]) -> Result:
    """Sits out trouble in the middle of a list. Begun again, a long one would meet such trouble for ever."""
    ctx = http.ctx
    with http.behaving(is_mid_list=True):
        for _ in range(TRIES_PER_PAGE - 1 if _polls_service(ctx) else 0):
            try:
                return fetch()
            except StepError as error:
                may_pass, pause = error.kind == "network" or (error.status or 0) >= 500, error.retry_after or 1
                if not may_pass or pause > ctx.patience_seconds:
                    raise
            ctx.wait(pause)
        return fetch()


def _with_own_key(request: Request, first: Request, number: int) -> Request:
    if number == 1 or not (key := first.headers.get("idempotency-key")):
        return request
    return replace(request, headers=request.headers | {"idempotency-key": (key[0], b"%s-%d" % (key[1], number - 1))})


def _fingerprint(request: Request) -> str:
    return hashlib.blake2b(str(request.url).encode() + b" " + (request.body or b""), digest_size=16).hexdigest()


def _ignored(name: str, first: Request, paging: Paging) -> StepError:
    may_be_in_body = first.body is not None and paging.in_ != "body"
    advice = " It was sent in the query. If it belongs in the body, set “in” to body." if may_be_in_body else ""
    return bad_input(f"The second page is the same as the first. Is “{name}” the right parameter?{advice}")


def _polls_service(ctx: Caller) -> bool:
    return ctx.is_poll and ctx.connector.is_service


def sign_of_more(body: Any) -> str | None:
    """The path of a value by which a page says that it is not the last."""
    for key, value in body.items() if isinstance(body, dict) else ():
        name = re.sub("[^a-z]", "", key.lower())
        if value and MORE.fullmatch(name):
            return key
        if PAGE_NOTES.fullmatch(name) and (inner := sign_of_more(value)):
            return f"{key}.{inner}"
    return None


def _items(response: Response, body: Any, path: str) -> list[Any]:
    items = dig(body, path)
    parent, _, key = path.rpartition(".")
    holder = dig(body, parent)
    if isinstance(items, list):
        return items
    if response.status < 400 and items is None and (body is None or (isinstance(holder, dict) and key in holder)):
        return []
    if response.status >= 400:
        raise response.error()
    place = f"at “{path}”" if path else "at its top; say in “items” where the list is"
    keys = f" Its keys are {', '.join(list(body)[:20])}." if isinstance(body, dict) and body else ""
    raise response.error(f"The page has no list {place}.{keys}")


def _next_page(request: Request, response: Response, body: Any, read: int, paging: Paging) -> Request | None:
    in_body = paging.in_ == "body"
    if name := paging.page_param or paging.offset_param:
        start, step = (1, 1) if paging.page_param else (0, read)
        position = get_parameter(request, name, in_body)
        if not (number := as_text(start if position is None else position)).isdecimal():
            raise bad_input(f"The parameter “{name}” must start as a whole number.")
        return with_parameter(request, name, int(number) + step, in_body)
    if paging.cursor:
        cursor = dig(body, paging.cursor)
        ended = cursor is None or cursor is False or cursor == ""
        return None if ended else with_parameter(request, paging.param, cursor, in_body)
    link = dig(body, paging.next_url) if paging.next_url else next_link(response)
    try:
        return request.to(response.address.follow(as_text(link))) if link else None
    except StepError:
        raise response.error("The link to the next page is not an HTTP URL.") from None


def next_link(response: Response) -> str | None:
    from requests.utils import parse_header_links

    links = parse_header_links(response.header_text("link"))
    return next((link["url"] for link in links if "next" in link.get("rel", "").lower().split()), None)
