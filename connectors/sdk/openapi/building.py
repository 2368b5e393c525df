"""A Blueprint, declared through the SDK as any other connector is."""

import dataclasses
import inspect
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any, Literal

from connectors.sdk.connector import Connector
from connectors.sdk.context import Context
from connectors.sdk.forms.fields import Field, File
from connectors.sdk.forms.inputs import parameter, taking
from connectors.sdk.http.client import READ_METHODS
from connectors.sdk.openapi.blueprint import Blueprint, Endpoint, Slot
from connectors.sdk.openapi.calling import call, is_json_text
from connectors.sdk.openapi.document import python_name, snake_case
from connectors.sdk.openapi.listing import paging_inputs, takes_pages
from connectors.sdk.openapi.security import ways_of
from connectors.sdk.operations import Effect

TYPES: dict[str, Any] = {"string": str, "integer": int, "number": float, "boolean": bool}
NULL_HELP = "To send null, use {{ null }}."


def build_connector(name: str, blueprint: Blueprint) -> Connector:
    connector = Connector(
        name,
        label=blueprint.label,
        description=blueprint.description,
        color="#0d9488",
        base_url=blueprint.base_url,
        auth=ways_of(blueprint.schemes),
    )
    connector.icon = Path(__file__).with_name("icon.svg").read_text("utf-8")
    for endpoint in blueprint.endpoints:
        _declare(connector, endpoint)
    return connector


def _declare(connector: Connector, endpoint: Endpoint) -> None:
    paging = paging_inputs(endpoint)
    is_paged_by_hand = not paging and isinstance(endpoint.sample, dict | list) and takes_pages(endpoint)

    def function(ctx: Context, **values: Any) -> Any:
        return call(ctx, endpoint, values, is_list=bool(paging))

    connector.action(
        name=endpoint.name,
        label=endpoint.label,
        help=endpoint.help + " If it lists things, it gives only the page that you ask for." * is_paged_by_hand,
        # PUT and DELETE ought to be harmless twice, but there are APIs that make a payment with PUT.
        effect=Effect.READ if endpoint.method in READ_METHODS else Effect.WRITE,
        sample=endpoint.sample,
        needs_connection=endpoint.needs_connection,
        gives_body=True,
    )(taking([*map(_parameter, endpoint.slots), *paging], function))


def _parameter(slot: Slot) -> inspect.Parameter:
    words = snake_case(slot.name).split("_")
    label = " ".join(word.upper() if word in ("id", "url") else word for word in words)
    field = Field(
        label[0].upper() + label[1:],
        f"{slot.help} {NULL_HELP}".strip() if slot.nullable else slot.help,
        nullable=slot.nullable,
        escape="json" if is_json_text(slot) else None,
        widget=_widget(slot),
        multiline=slot.type == "raw",
        **slot.bounds,
    )
    default = inspect.Parameter.empty if slot.required and slot.default is None else slot.default
    return parameter(python_name(slot.name), Annotated[_type(slot), field], default)


def _widget(slot: Slot) -> str:
    """Where the type is too loose to choose one."""
    if slot.type == "scalar" or (not slot.type and slot.place != "property"):
        return "text"
    return "list" if slot.type == "array" else ""


def _type(slot: Slot) -> Any:
    if slot.choices:
        return Literal[tuple(slot.choices)]
    if slot.slots:
        members = [
            (each.name, each.annotation, *([] if each.default is each.empty else [each.default]))
            for each in map(_parameter, slot.slots)
        ]
        return dataclasses.make_dataclass("Group", members, kw_only=True, eq=False, repr=False)  # type: ignore[arg-type]
    if slot.item_type in TYPES:
        return GenericAlias(list, TYPES[slot.item_type])
    return File if slot.type == "file" else TYPES.get(slot.type, Any)
