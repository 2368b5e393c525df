"""Putting an imported action's inputs where its API wants them."""

from collections.abc import Mapping
from typing import Any

from connectors.sdk.context import Context
from connectors.sdk.errors import bad_input
from connectors.sdk.forms.inputs import NULL
from connectors.sdk.http.bodies import payload
from connectors.sdk.network.urls import segment
from connectors.sdk.openapi.blueprint import Endpoint, Slot
from connectors.sdk.openapi.document import python_name
from connectors.sdk.openapi.listing import whole_list
from connectors.sdk.openapi.parameters import FORM, MULTIPART, PATH_PARAMETER
from connectors.sdk.values import as_text, is_file, parse_json

SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|"}


def is_json_text(slot: Slot) -> bool:
    """Whether the input is a structure without a form of its own, which may be written out as JSON."""
    is_plain_list = slot.item_type in ("string", "integer", "number", "boolean")
    return slot.type in ("object", "array", "json") and not slot.slots and not is_plain_list


def call(ctx: Context, endpoint: Endpoint, values: Mapping[str, Any], is_list: bool) -> Any:
    given = _given(endpoint.slots, values)

    def within(place: str) -> dict[str, Any]:
        return _spelled([(slot, value) for slot, value in given if slot.place == place and value != ""])

    in_path, headers = within("path"), within("header")
    if cookies := within("cookie"):
        headers["Cookie"] = "; ".join(f"{name}={segment(value)}" for name, value in cookies.items())
    if endpoint.gives_json:
        headers["Accept"] = "application/json"
    path = PATH_PARAMETER.sub(lambda name: segment(in_path[name[1]]), endpoint.path)
    if not ctx.connection.get("base_url"):
        path = endpoint.server + path
    body = _body(ctx, endpoint, [(slot, value) for slot, value in given if slot.place in ("property", "body")])
    options = {"params": within("query"), "headers": headers, **body}
    if is_list and (values.get("paginate") or not values["one_page"]):
        return whole_list(ctx, endpoint, path, values.get("paginate"), **options)
    return ctx.http.request(endpoint.method, path, **options).output()


def _given(slots: list[Slot], values: Mapping[str, Any]) -> list[tuple[Slot, Any]]:
    pairs = [(slot, values.get(python_name(slot.name))) for slot in slots]
    return [
        (slot, _value(slot, value))
        for slot, value in pairs
        if value is not None and not (value == "" and is_json_text(slot))
    ]


def _value(slot: Slot, value: Any) -> Any:
    if value is NULL:
        return None
    if slot.slots:
        return {inner.key: item for inner, item in _given(slot.slots, vars(value))}
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, str) and is_json_text(slot):
        try:
            return parse_json(value)
        except ValueError as error:
            raise bad_input(f"“{slot.name}” is not valid JSON: {error}.") from None
    return value


def _spelled(given: list[tuple[Slot, Any]]) -> dict[str, Any]:
    """Lists and objects in the style that the file gives them, outside JSON."""
    spelled: dict[str, Any] = {}
    for slot, value in given:
        if not isinstance(value, dict | list) or slot.type == "file":
            spelled[slot.key] = value
        elif slot.style == "exploded" or slot.place == "body":
            spelled |= value if isinstance(value, dict) else {slot.key: value}
        elif slot.style == "deepObject":
            spelled[slot.key] = value if isinstance(value, dict) else {str(at): item for at, item in enumerate(value)}
        else:
            parts = value if isinstance(value, list) else [part for pair in value.items() for part in pair]
            spelled[slot.key] = SEPARATORS.get(slot.style, ",").join(map(as_text, parts))
    return spelled


def _body(ctx: Context, endpoint: Endpoint, given: list[tuple[Slot, Any]]) -> dict[str, Any]:
    content_type = endpoint.content_type
    if not (content_type and (given or endpoint.needs_body)):
        return {}
    if content_type == FORM:
        return {"form": _spelled(given)}
    whole = next((value for slot, value in given if slot.place == "body"), {slot.key: value for slot, value in given})
    if content_type == MULTIPART:
        files = {name: value for name, value in whole.items() if is_file(value)}
        form = {
            name: as_text(value) if isinstance(value, dict) else value
            for name, value in whole.items()
            if name not in files
        }
        return {"form": form, "files": files}
    body = payload(ctx, None, whole) if given and given[0][0].type == "raw" else {"body": _as_json(whole)}
    return body if "*" in content_type else body | {"content_type": content_type}


def _as_json(value: Any) -> bytes:
    return as_text([value])[1:-1].encode()
