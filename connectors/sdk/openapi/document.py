"""Finding one's way in an OpenAPI file, which may be faulty anywhere. Nothing outside the file is ever read."""

import keyword
import re
from collections.abc import Container
from typing import Any
from urllib.parse import unquote

MAX_HOPS = 20
MAX_NESTING = 12
# Files of several megabytes stay far below this; a few schemas that refer to each other could pass any number.
MAX_STEPS = 2_000_000

Node = dict[str, Any]


class UnusableFile(Exception):
    """Says what is wrong with the file."""


def mapping(value: Any) -> Node:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def prose(value: Any, length: int = 240) -> str:
    """The first paragraph of a description, without its markup."""
    paragraph = text(value)[:4000].strip().replace("\r", "").partition("\n\n")[0]
    plain = " ".join(re.sub(r"\[([^][]*)\]\([^()]*\)|</?\w[^<>]*>|\*\*|`|\x00", r"\1", paragraph).split())
    return plain if len(plain) <= length else plain[:length].rsplit(" ", 1)[0] + "…"


def snake_case(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()).strip("_")


def unique_name(wanted: str, taken: Container[str], fallback: str = "value") -> str:
    """A name that expressions and Python both accept."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", wanted)[:100].strip("_") or fallback
    name = f"{fallback}_{name}" if name[0].isdigit() or name in ("ctx", "self", "cross_check") else name
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def python_name(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def allows_null(schema: Node) -> bool:
    """As OpenAPI 3.0 says it, or 3.1."""
    kinds = schema.get("type")
    return schema.get("nullable") is True or kinds == "null" or "null" in sequence(kinds)


def _common(types: list[Any]) -> str:
    """`scalar` stands for a choice between text, numbers and booleans."""
    names = set(map(text, types))
    return names.pop() if len(names) == 1 else "scalar" * (names <= {"string", "integer", "number", "boolean"})


class Document:
    def __init__(self, root: Node) -> None:
        self.root = root
        self.unresolved: set[str] = set()
        self._steps = 0
        self._flat: dict[int, tuple[Any, Node]] = {}

    def spend(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise UnusableFile("The file's schemas are too intricate. Cut it down to the operations you need.")

    def resolve(self, node: Any) -> Node:
        """What a node refers to; nothing, if that lies outside the file or nowhere."""
        for _ in range(MAX_HOPS):
            self.spend()
            if not (pointer := text(mapping(node).get("$ref"))):
                return mapping(node)
            node = self._at(pointer)
            if node is None:
                self.unresolved.add(pointer)
        return {}

    def schema(self, node: Any, depth: int = 0) -> Node:
        """A schema with its `allOf`, `oneOf` and `anyOf` folded in, and a single `type`, which may be empty."""
        if not (schema := self.resolve(node)) or depth > MAX_NESTING:
            return {"type": ""}
        if id(schema) not in self._flat:
            self._flat[id(schema)] = schema, {"type": ""}  # What a schema that includes itself finds.
            self._flat[id(schema)] = schema, self._flatten(schema, depth + 1)
        return self._flat[id(schema)][1]

    def _at(self, pointer: str) -> Any:
        node: Any = self.root if pointer.startswith("#/") else None
        for part in unquote(pointer).split("/")[1:]:
            children = {str(index): item for index, item in enumerate(node)} if isinstance(node, list) else node
            node = mapping(children).get(part.replace("~1", "/").replace("~0", "~"))
        return node

    def _flatten(self, schema: Node, depth: int) -> Node:
        parts = [self.schema(part, depth) for part in sequence(schema.get("allOf"))]
        variants = [self.schema(part, depth) for part in sequence(schema.get("oneOf") or schema.get("anyOf"))]
        parts += [self._either([variant for variant in variants if variant["type"] != "null"]), schema]
        flat: Node = {}
        properties: Node = {}
        for part in parts:
            self.spend(len(part) + len(mapping(part.get("properties"))))
            flat |= {name: value for name, value in part.items() if value != ""}
            properties |= mapping(part.get("properties"))
        if "const" in flat:
            flat["enum"] = [flat["const"]]
        required = {text(name) for part in parts for name in sequence(part.get("required"))}
        kinds = [kind for kind in sequence(flat.get("type")) if kind != "null"]
        kind = _common(kinds) if kinds else text(flat.get("type")) or ("object" if properties else "")
        nullable = any(map(allows_null, [*variants, *parts]))
        return flat | {"type": kind, "properties": properties, "required": list(required), "nullable": nullable}

    def _either(self, variants: list[Node]) -> Node:
        """What fits any of them."""
        if len(variants) <= 1:
            return variants[0] if variants else {}
        if not (kind := _common([variant["type"] for variant in variants])):
            return {}
        properties: dict[str, list[Any]] = {}
        for variant in variants:
            self.spend(len(mapping(variant.get("properties"))))
            for name, schema in mapping(variant.get("properties")).items():
                properties.setdefault(name, []).append(schema)
        enums = [sequence(variant.get("enum")) for variant in variants]
        return {
            "type": kind,
            "properties": {name: {"anyOf": schemas} for name, schemas in properties.items()},
            "enum": [choice for enum in enums for choice in enum] if all(enums) else [],
        }
