"""One parameter of a prepared request: a name in its query or its form, or a dotted path in its JSON body."""

from dataclasses import replace
from typing import Any
from urllib.parse import parse_qs

from connectors.sdk.errors import bad_input
from connectors.sdk.http.client import Request
from connectors.sdk.network.urls import Url
from connectors.sdk.values import as_text, dig, parse_json

JSON_HEADER = {"content-type": ("Content-Type", b"application/json")}


def get_parameter(request: Request, name: str, in_body: bool) -> Any:
    if in_body and not _has_form(request):
        return dig(_json(request), name)
    return parse_qs((_form_as_query(request) if in_body else request.url).query).get(name, [None])[-1]


def with_parameter(request: Request, name: str, value: Any, in_body: bool) -> Request:
    if not in_body:
        return request.to(request.url.without(name).adding({name: value}))
    if _has_form(request):
        return with_body(request, _form_as_query(request).without(name).adding({name: value}).query)
    return with_body(request, as_text(_placed(_json(request), name, value)))


def with_body(request: Request, body: str | None) -> Request:
    """A first page may have had no body, and so no content type."""
    return request if body is None else replace(request, body=body.encode(), headers=JSON_HEADER | request.headers)


def _has_form(request: Request) -> bool:
    return b"x-www-form-urlencoded" in request.headers.get("content-type", ("", b""))[1].lower()


def _form_as_query(request: Request) -> Url:
    return request.url._replace(query=(request.body or b"").decode())


def _json(request: Request) -> Any:
    try:
        return parse_json((request.body or b"{}").decode())
    except ValueError:
        raise bad_input("Paging in the body needs a JSON body or a form.") from None


def _placed(holder: Any, path: str, value: Any) -> dict[str, Any]:
    if not isinstance(holder, dict):
        raise bad_input(f"The request's body has no object to hold “{path}”.")
    key, _, rest = path.partition(".")
    return holder | {key: _placed(holder.get(key) or {}, rest, value) if rest else value}
