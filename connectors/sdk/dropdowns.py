"""Dropdowns that are filled from the account."""

from collections.abc import Mapping
from itertools import islice
from typing import Any, NamedTuple

from connectors.sdk.context import Context
from connectors.sdk.forms.inputs import Input, Inputs
from connectors.sdk.operations import look_up
from connectors.sdk.values import as_text

MAX_OPTIONS = 2000


class Option(NamedTuple):
    """One entry of a dropdown. The function's other parameters name the inputs that its list depends on.

    def tabs(ctx: Context, spreadsheet: str) -> Iterator[Option]:
        for tab in ctx.http.get(f"/{segment(spreadsheet)}/tabs").json():
            yield Option(tab["id"], tab["title"])

    Tab = Annotated[str, Field("Tab", options=tabs)]

    The input still takes any value or expression. A plain text does for an option that is its own label.
    """

    value: Any
    label: str


def list_options(ctx: Context, field: Input, config: Mapping[str, Any]) -> list[Option]:
    """Raises only a redacted StepError."""
    if not (source := field.options):
        return []
    needed = Inputs(source)

    def read(ctx: Context) -> list[Any]:
        given = needed.check({name: config[name] for name in needed.fields if name in config})
        found = islice(source(ctx, **needed.arguments(given)), MAX_OPTIONS)
        return [item if isinstance(item, tuple) else (item, item) for item in found]

    return [Option(value, as_text(label)) for value, label in look_up(ctx, f"Listing {field.label}", read)]
