"""An operation's parameters and body, read as inputs."""

import re
from typing import Any

from connectors.sdk.http.response import JSON_TYPE
from connectors.sdk.openapi.blueprint import Slot
from connectors.sdk.openapi.document import Document, Node, allows_null, mapping, prose, sequence, text, unique_name

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
MERGE_PATCH = "application/merge-patch+json"
PATH_PARAMETER = re.compile(r"\{([^{}]+)\}")
# OpenAPI has these said elsewhere, and ignored as parameters.
OWN_HEADERS = ("accept", "content-type", "authorization")
SCALARS = {"string": (str,), "integer": (int,), "number": (int, float)}
MAX_PROPERTIES = 200
MAX_GROUP_PROPERTIES = 20
MAX_CHOICES = 300


def parameter_slots(document: Document, path: str, parameters: list[Any], keys: set[tuple[str, str]]) -> list[Slot]:
    """`keys` are the places that the connection fills."""
    declared: dict[tuple[str, str], Node] = {("path", key): {} for key in PATH_PARAMETER.findall(path)}
    for parameter in map(document.resolve, parameters):
        place, key = text(parameter.get("in")), text(parameter.get("name"))
        is_ours = (place, key.lower()) in keys or (place == "header" and key.lower() in OWN_HEADERS)
        if (place, key) in declared or (key and place in ("query", "header", "cookie") and not is_ours):
            declared[place, key] = parameter
    slots: dict[str, Slot] = {}
    for (place, key), parameter in list(declared.items())[:MAX_PROPERTIES]:
        required = place == "path" or parameter.get("required") is True
        slot = _slot(document, parameter.get("schema"), unique_name(key, slots), key, place, required)
        slot.help = prose(parameter.get("description")) or slot.help
        slot.style = _style(parameter, "form" if place == "query" else "simple")
        slots[slot.name] = slot
    return list(slots.values())


def body_slots(document: Document, body: Node, taken: set[str]) -> tuple[str, list[Slot]]:
    """The content type to send, and an input for each property of the body, or one for all of it."""
    content = {name.partition(";")[0].strip().lower(): media for name, media in mapping(body.get("content")).items()}
    if not content:
        return "", []
    preferred = ("application/json", *filter(JSON_TYPE.fullmatch, content), FORM, MULTIPART, *content)
    content_type = next(name for name in preferred if name in content)
    media, required = mapping(content[content_type]), body.get("required") is True
    schema = document.schema(media.get("schema"))
    is_json, is_form = bool(JSON_TYPE.fullmatch(content_type)), content_type in (FORM, MULTIPART)
    if (is_json or is_form) and _is_closed(schema, MAX_PROPERTIES):
        slots = _properties(document, schema, taken, required, nested=False)
        for slot in slots:
            slot.style = _style(mapping(mapping(media.get("encoding")).get(slot.key)), "form")
            slot.type = "string" if slot.type == "file" and content_type != MULTIPART else slot.type
            for each in (slot, *slot.slots):
                # Only JSON can say null, and a merge patch removes any property by it.
                each.nullable = is_json and (each.nullable or content_type == MERGE_PATCH)
        return content_type, slots
    if is_form and not schema.get("properties") and schema.get("additionalProperties") is False:
        return "", []
    kind = "object" if is_form else "json" if is_json else "raw"
    name = unique_name("body", taken)
    return content_type, [
        Slot(name=name, key=name, place="body", type=kind, required=required, help=prose(body.get("description")))
    ]


def _is_closed(schema: Node, most: int) -> bool:
    """Whether its properties are known, and few enough for a form."""
    return 0 < len(mapping(schema.get("properties"))) <= most


def _properties(document: Document, schema: Node, taken: set[str], is_needed: bool, nested: bool) -> list[Slot]:
    slots, taken = [], set(taken)
    for key, node in schema["properties"].items():
        inner = document.schema(node)
        if inner.get("readOnly") is True:
            continue
        slot = _slot(document, node, unique_name(key, taken), key, "property", is_needed and key in schema["required"])
        slot.nullable = allows_null(inner) or allows_null(mapping(node))
        if not nested and _is_closed(inner, MAX_GROUP_PROPERTIES) and not inner.get("additionalProperties"):
            slot.slots = _properties(document, inner, set(), True, nested=True)
        taken.add(slot.name)
        slots.append(slot)
    return slots


def _slot(document: Document, node: Any, name: str, key: str, place: Any, required: bool) -> Slot:
    document.spend(20)
    schema = document.schema(node)
    kind = "file" if schema.get("format") == "binary" and place == "property" else schema["type"]
    choices = [
        choice for choice in sequence(schema.get("enum"))[: MAX_CHOICES + 1] if type(choice) in SCALARS.get(kind, ())
    ]
    if len(choices) > MAX_CHOICES or len({str(choice).lower() for choice in choices}) < len(set(choices)):
        choices = []
    limits = {"max_length": "maxLength"} if kind == "string" else {"min": "minimum", "max": "maximum"}
    bounds = {
        ours: limit
        for ours, theirs in limits.items()
        if type(limit := schema.get(theirs)) is int and abs(limit) < 2**53
    }
    default = schema.get("default")
    return Slot(
        name=name,
        key=key,
        place=place,
        type=kind,
        item_type=document.schema(schema.get("items"))["type"] if kind == "array" else "",
        required=required,
        # What is optional is left for the server to default.
        default=default if required and type(default) in SCALARS.get(kind, ()) else None,
        help=prose(mapping(node).get("description") or schema.get("description")),
        choices=list(dict.fromkeys(choices)),
        bounds=bounds if kind in SCALARS and bounds.get("max_length", 0) >= 0 else {},
    )


def _style(encoding: Node, usual: str) -> str:
    style = text(encoding.get("style")) or usual
    if style == "deepObject":
        return style
    return "exploded" if usual == "form" and encoding.get("explode", style == "form") else style
