"""Providers' own API descriptions, which are not ours to ship.

They are looked for in AUTOMATE_TEST_SPECS, or else in a shared/specs folder beside the checkout.
Without them a test skips.
"""

import json
import os
import re
from functools import cache
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("AUTOMATE_TEST_SPECS") or Path(__file__).parents[3] / "shared" / "specs")


def spec_path(name):
    if not (FOLDER / name).exists():
        pytest.skip(f"This test needs {name}. Set AUTOMATE_TEST_SPECS to the folder that holds it.")
    return FOLDER / name


@cache
def load_spec(name):
    return json.loads(spec_path(name).read_text())


def require_valid(value, schema, document=None):
    import jsonschema

    whole = {**schema, "components": document["components"]} if document else schema
    jsonschema.validators.validator_for(whole, jsonschema.Draft7Validator)(whole).validate(value)


def resolved(node, document):
    while "$ref" in node:
        path, node = node["$ref"].split("/")[1:], document
        for key in path:
            node = node[key]
    return node


def unknown_keys(value, schema, document):
    """Keys that the schema does not name. Most schemas allow any, so validating alone would miss a misspelt one."""
    shapes = list(_alternatives(schema, document))
    if isinstance(value, list):
        items = {"anyOf": [shape["items"] for shape in shapes if "items" in shape]}
        return [key for item in value for key in unknown_keys(item, items, document)]
    if not (isinstance(value, dict) and any(shape.get("properties") for shape in shapes)):
        return []
    unknown = []
    for key, item in value.items():
        inner = [shape["properties"][key] for shape in shapes if key in shape.get("properties", {})]
        unknown += unknown_keys(item, {"anyOf": inner}, document) if inner else [key]
    return unknown


def _alternatives(schema, document):
    yield (schema := resolved(schema, document))
    for option in [*schema.get("anyOf", []), *schema.get("oneOf", []), *schema.get("allOf", [])]:
        yield from _alternatives(option, document)


def check_openapi(name, request, prefix=""):
    """Assert that a recorded request is one that an OpenAPI 3 file describes."""
    document, path = load_spec(name), request.path.removeprefix(prefix)
    found = [item for each, item in document["paths"].items() if re.fullmatch(re.sub(r"{\w+}", "[^/]+", each), path)]
    assert found, f"{name} has no {path}"
    operation = found[0][request.method.lower()]
    declared = [
        resolved(each, document) for each in [*found[0].get("parameters", []), *operation.get("parameters", [])]
    ]
    query = {each["name"]: each["schema"] for each in declared if each["in"] == "query"}
    for key, (text,) in request.query.items():
        require_valid(_typed(text, resolved(query[key], document)), query[key], document)
    for each in declared:
        assert not each.get("required") or each["in"] == "path" or each["name"] in [*request.query, *request.headers]
    if request.body:
        content_type = request.headers.get_content_type()
        schema = resolved(operation["requestBody"], document)["content"][content_type]["schema"]
        body = request.json if content_type == "application/json" else _nested(request.form, schema)
        require_valid(body, schema, document)
        assert unknown_keys(body, schema, document) == []


def _typed(text, schema):
    if schema.get("type") == "array":
        return text.split(",")
    return json.loads(text) if schema.get("type") in ("integer", "number", "boolean") else text


def _nested(form, schema):
    body = {}
    for key, (text,) in form.items():
        if inner := re.fullmatch(r"(\w+)\[(.+)\]", key):
            body.setdefault(inner[1], {})[inner[2]] = text
        else:
            body[key] = _typed(text, schema["properties"][key])
    return body
