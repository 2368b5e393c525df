"""A response to show before the first real one: the file's own example, or one made up from the schema."""

from typing import Any

from connectors.sdk.openapi.document import Document, Node, mapping, sequence, text
from connectors.sdk.values import as_text

MAX_EXAMPLE_CHARACTERS = 20_000
MAX_VALUES = 300
MAX_DEPTH = 4
BY_TYPE = {"string": "text", "scalar": "text", "integer": 1, "number": 1.5, "boolean": True}
BY_FORMAT = {
    "date": "2026-03-02",
    "date-time": "2026-03-02T09:00:00Z",
    "email": "customer@example.com",
    "uri": "https://example.com/",
    "uuid": "3f2b8c1e-5d4a-4e6f-9a7b-1c2d3e4f5a6b",
}


def sample_of(document: Document, media: Node) -> Any:
    examples = [document.resolve(example).get("value") for example in mapping(media.get("examples")).values()]
    is_structure = document.schema(media.get("schema"))["type"] in ("object", "array")
    for example in (media.get("example"), *examples):
        if _is_usable(example) and (isinstance(example, dict | list) or not is_structure):
            return example
    return _made_up(document, media.get("schema"), MAX_VALUES, ())


def _is_usable(example: Any) -> bool:
    return example is not None and len(as_text(example)) <= MAX_EXAMPLE_CHARACTERS


def _made_up(document: Document, node: Any, room: int, above: tuple[int, ...]) -> Any:
    schema = document.schema(node)
    kind, properties = schema["type"], mapping(schema.get("properties"))
    if kind not in ("object", "array"):
        given = [schema.get("example"), *sequence(schema.get("examples"))[:1], *sequence(schema.get("enum"))[:1]]
        short = (value for value in given if value is not None and len(as_text(value)) <= 200)
        return next(short, BY_FORMAT.get(text(schema.get("format")), BY_TYPE.get(kind)))
    if id(schema) in above or len(above) > MAX_DEPTH or room < 1:
        return [] if kind == "array" else {}
    above = (*above, id(schema))
    if kind == "array":
        return [_made_up(document, schema.get("items"), room, above)]
    names = list(properties)[:MAX_VALUES]
    return {name: _made_up(document, properties[name], room // len(names), above) for name in names}
