"""Imported actions that list things. A file does not say how its lists are paged, so that is read from the answer."""

import inspect
import re
from dataclasses import replace
from typing import Annotated, Any

from connectors.sdk.context import Context
from connectors.sdk.forms.fields import Field
from connectors.sdk.forms.inputs import parameter
from connectors.sdk.http.paging import Paging, next_link, sign_of_more
from connectors.sdk.http.response import JSON_TYPE, Response
from connectors.sdk.openapi.blueprint import Endpoint
from connectors.sdk.openapi.document import snake_case
from connectors.sdk.openapi.probing import further_page
from connectors.sdk.values import dig

PAGE_INPUT = re.compile(r"(\w+_)?(page|cursor|offset|limit|skip|after|max_results|next_token)(_\w+)?")
POSITION = re.compile(
    r"page(_number|_no|_index|_token)?|((start|next|page)_)?cursor|(next|next_page|continuation)_token"
    r"|offset|skip|start_at|((search|starting)_)?after"
)
SEARCH_NAME = re.compile(r"(search|query|list|find)(_|$)")
WRITE_NAME = re.compile(r"(create|update|upsert|add|delete)(_|$)")
SEARCH_PATH = re.compile(r"(?i)[/:._](search|query|list)/?$")
TOTALS = ("total", "total_count", "totalCount", "total_items", "meta.total", "meta.total_count", "pagination.total")
PAGING = Field("Paging", "Read every page and give all their items.")
SEARCH_PAGING = Field("Paging", f"{PAGING.help} The parameter may be a path in the body, such as page.cursor.")
ONE_PAGE = Field("Only one page", "Give the page as it comes, even if the list goes on.")


def takes_pages(endpoint: Endpoint) -> bool:
    return any(slot.place != "path" and PAGE_INPUT.fullmatch(snake_case(slot.key)) for slot in endpoint.slots)


def paging_inputs(endpoint: Endpoint) -> list[inspect.Parameter]:
    is_list = endpoint.method == "GET" and (takes_pages(endpoint) or isinstance(endpoint.sample, list))
    if not (is_list or _is_search(endpoint)) or any(slot.name in ("paginate", "one_page") for slot in endpoint.slots):
        return []
    return [
        parameter("paginate", Annotated[Paging | None, PAGING if is_list else SEARCH_PAGING], None),
        parameter("one_page", Annotated[bool, ONE_PAGE], False),
    ]


def _is_search(endpoint: Endpoint) -> bool:
    """Judged more strictly than a GET, since a write that was taken for a search could fail after it is done."""
    slots = [each for slot in endpoint.slots if slot.place != "path" for each in (slot, *slot.slots)]
    has_position = any(POSITION.fullmatch(snake_case(slot.key)) for slot in slots)
    is_so_named = SEARCH_NAME.match(endpoint.name) or SEARCH_PATH.search(endpoint.path)
    return endpoint.method == "POST" and bool(has_position or is_so_named) and not WRITE_NAME.match(endpoint.name)


def whole_list(ctx: Context, endpoint: Endpoint, path: str, paging: Paging | None, **options: Any) -> Any:
    """Never a part that could pass for the whole."""
    if paging:
        name = paging.param or paging.page_param or paging.offset_param
        in_query = any(slot.place == "query" and slot.key == name for slot in endpoint.slots)
        if not paging.in_ and JSON_TYPE.fullmatch(endpoint.content_type) and not in_query:
            paging = replace(paging, in_="body")
        empty: Any = {} if paging.in_ == "body" else None
        return ctx.http.all_items(path, paging, endpoint.method, json=empty, **options)
    response = ctx.http.request(endpoint.method, path, **options)
    body = response.output()
    # A POST is never sent again unasked.
    if isinstance(body, list) and next_link(response) and endpoint.method == "GET":
        ctx.saved_file = None
        return ctx.http.all_items(path, Paging(), **options)
    totals = _totals(response, body)
    sign = (
        "Link" if next_link(response) else sign_of_more(body) or next((name for name in totals if totals[name]), None)
    )
    if not (sign or totals or "link" in response.headers) and endpoint.method == "GET":
        sign = further_page(ctx, endpoint, path, body, options)
    if sign:
        advice = "Fill in “paginate” to read all of it, or set “one_page” if this page is all you want."
        raise response.error(f"The list goes on after this page, as its “{sign}” shows. {advice}")
    return body


def _totals(response: Response, body: Any) -> dict[str, bool]:
    """For each total that the page states, whether it is more than the page holds."""
    lists = [part for part in (body.values() if isinstance(body, dict) else [body]) if isinstance(part, list)]
    stated = {name: dig(body, name) for name in TOTALS} | {"X-Total-Count": response.headers.get("x-total-count")}
    numbers = {name: int(str(total)) for name, total in stated.items() if lists and str(total).isdecimal()}
    return {name: total > max(map(len, lists)) for name, total in numbers.items()}
