"""Boiling an OpenAPI file down to a Blueprint."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin

from connectors.sdk.connector import API_REQUEST
from connectors.sdk.errors import StepError
from connectors.sdk.forms.fields import as_label
from connectors.sdk.http.response import JSON_TYPE
from connectors.sdk.network.urls import HAS_SCHEME, parse_url
from connectors.sdk.openapi.blueprint import Blueprint, Endpoint
from connectors.sdk.openapi.document import (
    Document,
    Node,
    UnusableFile,
    mapping,
    prose,
    sequence,
    snake_case,
    text,
    unique_name,
)
from connectors.sdk.openapi.parameters import PATH_PARAMETER, body_slots, parameter_slots
from connectors.sdk.openapi.samples import sample_of
from connectors.sdk.openapi.security import read_schemes

METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
MAX_OPERATIONS = 2000


def read_blueprint(root: Any, base_url: str = "") -> Blueprint:
    """`base_url` takes the place of all the file's servers. Raises UnusableFile."""
    _check_version(mapping(root))
    document, info = Document(root), mapping(root.get("info"))
    operations = list(_operations(document))
    if len(operations) > MAX_OPERATIONS:
        raise UnusableFile(f"The file has {len(operations):,} operations; the limit is {MAX_OPERATIONS:,}.")
    is_from_file, base_url = not base_url.strip(), _base_url(_server(root), base_url.strip())
    needs = [sequence(operation.get("security", root.get("security"))) for _, _, operation in operations]
    schemes = read_schemes(document, [mapping(needed) for each in needs for needed in each], base_url)
    keys = {(key.place, key.name.lower()) for scheme in schemes.values() for key in scheme.keys}
    endpoints: dict[str, Endpoint] = {}
    taken = {API_REQUEST}
    for (method, path, operation), needed in zip(operations, needs, strict=True):
        name = unique_name(snake_case(text(operation.get("operationId")) or f"{method} {path}"), taken, method)
        taken.add(name)
        endpoints[name] = _endpoint(document, name, method, path, operation, keys)
        endpoints[name].needs_connection = bool(needed) and all(needed)
        endpoints[name].server = _own_server(operation, base_url) if is_from_file else ""
    label = prose(info.get("title"), 60) or "Imported API"
    return Blueprint(
        label=label,
        description=prose(info.get("description"), 120) or "Imported from its OpenAPI file.",
        base_url=base_url,
        base_url_is_from_file=is_from_file,
        schemes=schemes,
        endpoints=list(endpoints.values()),
        notes=list(_notes(document, len(endpoints))),
    )


def _check_version(root: Node) -> None:
    if "swagger" in root:
        raise UnusableFile("This is a Swagger 2 file. Convert it to OpenAPI 3, as Swagger Editor can, and import that.")
    if not str(root.get("openapi", "")).startswith("3"):
        raise UnusableFile("This is not an OpenAPI 3 file: it has no “openapi” key with a version such as 3.0.3.")


def _operations(document: Document) -> Iterator[tuple[str, str, Node]]:
    """Each with what it inherits from its path."""
    for path, node in mapping(document.root.get("paths")).items():
        item = document.resolve(node) if path.startswith("/") else {}
        for method in METHODS:
            if isinstance(operation := item.get(method), dict):
                parameters = sequence(item.get("parameters")) + sequence(operation.get("parameters"))
                yield method, path, {"servers": item.get("servers"), **operation, "parameters": parameters}


def _server(owner: Node) -> str:
    server = mapping(next(iter(sequence(owner.get("servers"))), None))
    variables = mapping(server.get("variables"))
    return PATH_PARAMETER.sub(
        lambda name: str(mapping(variables.get(name[1])).get("default", name[0])), text(server.get("url"))
    )


def _own_server(operation: Node, base_url: str) -> str:
    if (server := _server(operation).rstrip("/")).startswith("/"):
        server = urljoin(base_url, server)
    return server if HAS_SCHEME.match(server) and "{" not in server and server != base_url else ""


def _base_url(server: str, given: str) -> str:
    try:
        url = parse_url(given or server)
    except StepError:
        url = None
    if not url or url.login or "{" in (given or server):
        problem = "That is not a plain address" if given else "The file does not name its server"
        raise UnusableFile(f"{problem}. Enter the API's base URL, such as https://api.example.com.")
    if url.path == "/" and server.startswith("/"):
        url = url._replace(path=server)
    return str(url).rstrip("/")


def _endpoint(
    document: Document, name: str, method: str, path: str, operation: Node, keys: set[tuple[str, str]]
) -> Endpoint:
    path = path.partition("#")[0]
    slots = parameter_slots(document, path, operation["parameters"], keys)
    body = document.resolve(operation.get("requestBody")) if method not in ("get", "head") else {}
    content_type, in_body = body_slots(document, body, {slot.name for slot in slots})
    answer = _json_answer(document, mapping(operation.get("responses")))
    return Endpoint(
        name=name,
        label=prose(operation.get("summary"), 70).rstrip(".") or as_label(name),
        help=prose(operation.get("description")) or f"{method.upper()} {path}",
        method=method.upper(),
        path=path,
        slots=sorted(slots + in_body, key=lambda slot: not slot.required),
        content_type=content_type,
        needs_body=body.get("required") is True,
        gives_json=answer is not None,
        sample=sample_of(document, answer) if answer else None,
    )


def _json_answer(document: Document, responses: Node) -> Node | None:
    for status in sorted(status for status in responses if status.startswith("2")) or ["default"]:
        for content_type, media in mapping(document.resolve(responses.get(status)).get("content")).items():
            if JSON_TYPE.fullmatch(content_type.partition(";")[0]):
                return mapping(media)
    return None


def _notes(document: Document, operations: int) -> Iterator[str]:
    if not operations:
        yield "The file describes no operations to call, so the only action is API request."
    if pointers := sorted(document.unresolved):
        listed = ", ".join(prose(pointer, 100) for pointer in pointers[:3]) + (" and more" if pointers[3:] else "")
        yield (
            f"References that lead out of the file, or nowhere, were not followed: {listed}. "
            "What they describe is untyped or left out. Bundle the description into one file to have it all."
        )
