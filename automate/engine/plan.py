"""A version, compiled once for all its runs."""

from collections.abc import Callable
from typing import Any

from automate.core import approvers, discarding
from automate.core.definition import Definition, StepDefinition
from automate.core.errors import InvalidInput
from automate.core.expressions import Scope, compile_fields, compile_value, references
from automate.core.expressions.rules import compile_rules
from automate.core.graph import NO, Graph
from automate.engine import catalog
from connectors.sdk import Effect
from connectors.sdk.forms.clearing import with_written_nulls

Resolver = Callable[[Scope], Any]


class PlannedStep:
    def __init__(self, step: StepDefinition, graph: Graph, shown_config: dict[str, Any] | None) -> None:
        self.definition = step
        self.key = step.key
        self.alias = f"step{step.number}"
        self.type = step.type
        self.settings = step.settings
        self.save_to_file = step.settings.save_to_file
        self.has_no_branch = any(link.output == NO for link in graph.outgoing[step.key])
        self.hidden = shown_config is not None
        self.resolve: Resolver
        self.resolve_shown: Resolver | None = None
        self.resolve_items: Resolver | None = None
        try:
            self._compile(step, shown_config)
        except InvalidInput as error:
            # Valid when published, but its connector may have been removed since.
            self.resolve = _failing(str(error))

    def _compile(self, step: StepDefinition, shown: dict[str, Any] | None) -> None:
        self.connector = catalog.find_connector(step.operation[0])
        self.action = catalog.find_action(step)
        escapes = {name: field.escape_in(step.config) for name, field in self.action.inputs.fields.items()}
        if step.type == "filter":
            self.resolve = compile_rules(step.config["rules"], step.config.get("match") or "all")
        else:
            self.resolve = compile_fields(with_written_nulls(self.action.inputs, step.config), escapes)
        if shown is not None:
            unmasked = {name: escape for name, escape in escapes.items() if shown.get(name) != discarding.DISCARDED}
            self.resolve_shown = (lambda _: shown) if step.type == "filter" else compile_fields(shown, unmasked)
        if step.for_each is not None:
            self.resolve_items = compile_value(
                step.for_each.strip() if isinstance(step.for_each, str) else step.for_each
            )

    def is_repeatable(self, config: dict[str, Any]) -> bool:
        return self.settings.safe_to_repeat or self.action.effect_of(config) is not Effect.WRITE


class Plan:
    def __init__(self, definition: Definition) -> None:
        self.timezone = definition.timezone
        self.graph = Graph(definition.steps)
        shown = discarding.shown_configs(self.graph)
        self.hides_data = bool(shown)
        self.steps = {key: PlannedStep(step, self.graph, shown.get(key)) for key, step in self.graph.steps.items()}
        self.names_read = {path[0] for path in references([[step.config, step.for_each] for step in definition.steps])}
        self.links = approvers.links(definition) if "run" in self.names_read else {}


def _failing(message: str) -> Resolver:
    def fail(_: Scope) -> Any:
        raise InvalidInput(message)

    return fail
