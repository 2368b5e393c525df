"""Declarations: a connector, its actions and its triggers."""

import inspect
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from traceback import format_tb
from typing import Any, Literal, TypeVar

from connectors.sdk.auth import Auth
from connectors.sdk.context import Context
from connectors.sdk.errors import StepError, bad_input
from connectors.sdk.fields import BaseUrl, Certificate
from connectors.sdk.inputs import CrossCheck, Inputs
from connectors.sdk.response import Response

Function = TypeVar("Function", bound=Callable[..., Any])
TriggerKind = Literal["manual", "webhook", "poll", "schedule"]

logger = logging.getLogger(__name__)


class Effect(StrEnum):
    READ = "read"
    IDEMPOTENT = "idempotent"
    WRITE = "write"


@dataclass(frozen=True, kw_only=True, eq=False)
class Operation:
    name: str
    label: str
    help: str
    inputs: Inputs
    sample: Any
    needs_connection: bool
    function: Callable[..., Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class Trigger(Operation):
    kind: TriggerKind


@dataclass(frozen=True, kw_only=True, eq=False)
class Action(Operation):
    effect: Effect | Callable[[Mapping[str, Any]], Effect]
    speaks_http: bool
    summary: str

    def effect_of(self, config: Mapping[str, Any]) -> Effect:
        return self.effect(config) if callable(self.effect) else self.effect

    def perform(self, ctx: Context, config: Mapping[str, Any]) -> Any:
        """Make the call. Nothing but StepError is raised, and neither it nor the output holds a secret."""
        try:
            return ctx.redact(self._call(ctx, config))
        except StepError as error:
            failure = error
        except Exception as error:
            failure = StepError("internal", f"{self.label} failed unexpectedly: {type(error).__name__}: {error}")
            # The exception's text may quote the step's data, so the log gets only where it came from.
            logger.error("%s in %s\n%s", type(error).__name__, self.name, "".join(format_tb(error.__traceback__)))
        # A new error, raised outside the handlers, drags no unredacted cause along.
        raise StepError(
            failure.kind,
            ctx.redact(failure.message),
            status=failure.status,
            body=ctx.redact(failure.body),
            retry_after=failure.retry_after,
            sent=failure.sent or (self.speaks_http and ctx.http.has_written),
            rate_limited=failure.rate_limited,
        )

    def _call(self, ctx: Context, config: Mapping[str, Any]) -> Any:
        arguments = self.inputs.arguments(self.inputs.check(config))
        if ctx.connection or self.needs_connection:
            ctx.connection = ctx.connector.complete(ctx.connection)
        output = self.function(ctx, **arguments)
        if not (ctx.raw_response and self.speaks_http and (last := ctx.http.last)):
            return output
        return {
            "status": last.status,
            "headers": last.headers,
            "body": last.value() if ctx.connector.is_service else output,
            "url": last.url,
            "elapsed_ms": round(ctx.http.elapsed_seconds * 1000),
        }


def _service_fields(base_url: BaseUrl = "", ca_certificate: Certificate = "") -> None: ...


class Connector:
    """`connection` is a function whose parameters are the fields of a connection, beside those that `auth` needs.

    A `base_url` makes it a service: its connections may name another address, and its rate limits are waited out.
    It may name fields of the connection, as in `https://{shop}.example.com`. `check_response` sees every response
    before its status is judged, and raises StepError for the failures that the service reports in its own way.
    """

    def __init__(
        self,
        name: str,
        *,
        label: str = "",
        description: str = "",
        color: str = "#64748b",
        base_url: str = "",
        auth: Auth | None = None,
        headers: Mapping[str, str] | None = None,
        connection: Callable[..., Any] | None = None,
        cross_check: CrossCheck | None = None,
        check_response: Callable[[Response], None] | None = None,
    ) -> None:
        self.name = name
        self.label = label or _label(name)
        self.description = description
        self.color = color
        self.icon = ""
        self.base_url = base_url
        self.is_service = bool(base_url)
        self.auth = auth
        self.headers = headers or {}
        self.check_response = check_response
        self.actions: dict[str, Action] = {}
        self.triggers: dict[str, Trigger] = {}
        parts = [part for part in (connection, auth and auth.fields, base_url and _service_fields) if callable(part)]
        self.connection = Inputs(*parts, cross_check=cross_check) if parts else None

    def action(
        self,
        *,
        effect: Effect | Callable[[Mapping[str, Any]], Effect],
        sample: Any,
        summary: str = "",
        speaks_http: bool | None = None,
        **details: Any,
    ) -> Callable[[Function], Function]:
        """Declare an action. `details` are `name`, `label`, `needs_connection` and `cross_check`."""

        def declare(function: Function) -> Function:
            action = Action(
                effect=effect,
                summary=summary,
                speaks_http=self.is_service if speaks_http is None else speaks_http,
                **self._describe(function, sample, **details),
            )
            self.actions[action.name] = action
            return function

        return declare

    def trigger(self, kind: TriggerKind, *, sample: Any, **details: Any) -> Callable[[Function], Function]:
        def declare(function: Function) -> Function:
            trigger = Trigger(kind=kind, **self._describe(function, sample, **details))
            self.triggers[trigger.name] = trigger
            return function

        return declare

    def complete(self, connection: Mapping[str, Any]) -> Mapping[str, Any]:
        """A stored connection with its fields checked and its defaults filled in."""
        if not connection:
            raise bad_input(f"This step needs a connection to {self.label}.")
        if not self.connection:
            return connection
        declared = {name: value for name, value in connection.items() if name in self.connection.fields}
        try:
            return {**connection, **self.connection.check(declared)}
        except StepError as error:
            raise bad_input(f"The connection needs mending: {error}") from None

    def _describe(
        self,
        function: Callable[..., Any],
        sample: Any,
        name: str = "",
        label: str = "",
        needs_connection: bool | None = None,
        cross_check: CrossCheck | None = None,
    ) -> dict[str, Any]:
        if needs_connection is None:
            needs_connection = (
                any(field.required for field in self.connection.fields.values()) if self.connection else False
            )
        return {
            "name": name or function.__name__,
            "label": label or _label(name or function.__name__),
            "help": inspect.getdoc(function) or "",
            "inputs": Inputs(function, cross_check=cross_check),
            "sample": sample,
            "needs_connection": needs_connection,
            "function": function,
        }


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()
