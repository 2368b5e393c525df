"""The problems of a workflow that can be found without knowing its connectors."""

from collections.abc import Iterator
from typing import Any

from automate.core.definition import LOGIC, StepDefinition
from automate.core.errors import ExpressionError, InvalidInput, Problem
from automate.core.expressions import has_expression, references
from automate.core.expressions.rules import rule_problems
from automate.core.graph import NO, YES, Graph, split_dependency
from automate.core.numbering import number_in
from automate.core.times import parse_duration, parse_time
from automate.core.wording import did_you_mean

ALWAYS_IN_SCOPE = ("trigger", "request", "run", "steps", "errors", "files")
# Stands where a copied step read something that did not come along.
BLANK = "fill_in"
IN_LOOPS = ("item", "index")
CALL_SETTINGS = ("retry", "raw_response", "safe_to_repeat")


def graph_problems(graph: Graph) -> Iterator[Problem]:
    for cycle in graph.cycles():
        yield Problem(f"These steps form a cycle: {' → '.join(cycle)}.", cycle[0], "depends_on")
    for key, name in graph.contradictions().items():
        message = f"It needs both Yes and No of the filter '{name}', so it can never run. Set join: any."
        yield Problem(message, key, "join")
    names = _Names(graph)
    for step in graph.steps.values():
        for dependency in step.depends_on:
            if problem := _dependency_problem(graph, dependency):
                yield Problem(problem, step.key, "depends_on")
        yield from names.problems(step)


def _dependency_problem(graph: Graph, dependency: str) -> str | None:
    key, output = split_dependency(dependency)
    if key not in graph.steps:
        return f"Unknown step '{key}'.{did_you_mean(key, graph.steps)}"
    if output not in (YES, NO):
        return f"'{dependency}' names no output. A filter has {key}.yes and {key}.no."
    if "." in dependency and graph.steps[key].type != "filter":
        return f"'{key}' is not a filter, so it has no Yes and No. Depend on '{key}'."
    return None


class _Names:
    """Checks that each expression parses and reads only what will be there."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._by_number = {step.number: key for key, step in graph.steps.items()}
        self._by_file = {step.settings.save_to_file: key for key, step in graph.steps.items()}

    def problems(self, step: StepDefinition) -> Iterator[Problem]:
        identifier = step.settings.save_to_file
        if identifier and self._by_file[identifier] != step.key:
            yield Problem(f"'{self._by_file[identifier]}' also saves the file '{identifier}'.", step.key, "settings")
        for field, value in [("for_each", step.for_each), *step.config.items()]:
            in_loop = step.for_each is not None and field != "for_each"
            try:
                messages = [self._problem(step.key, path, in_loop) for path in references(value)]
            except ExpressionError as error:
                messages = [] if step.type == "filter" else [str(error)]  # Rules report their own syntax.
            yield from (Problem(message, step.key, field) for message in dict.fromkeys(messages) if message)

    def _problem(self, reader: str, path: tuple[str | int, ...], in_loop: bool) -> str | None:
        root, name = str(path[0]), str(path[1]) if len(path) > 1 else None
        if root in ("steps", "errors") and name:
            source, written = name, f"{root}.{name}"
            if name not in self._graph.steps:
                return f"{written} reads a step that does not exist.{did_you_mean(name, self._graph.steps)}"
        elif root == "files" and name:
            if name not in self._by_file:
                return f"files.{name} reads a file that no step saves."
            source, written = self._by_file[name], f"files.{name}"
        elif number := number_in(root):
            if number not in self._by_number:
                return f"{root} reads a step that does not exist."
            source, written = self._by_number[number], root
        elif root in IN_LOOPS:
            return None if in_loop else f"'{root}' only exists in the config of a step with for_each."
        elif root == BLANK:
            return f"Fill in the blank{f' for {name}' if name else ''}."
        elif root in ALWAYS_IN_SCOPE:
            return None
        else:
            guess = f"steps.{root}" if root in self._graph.steps else f"trigger.{root}"
            return f"Unknown name '{root}'.{did_you_mean(root, ALWAYS_IN_SCOPE) or f' Did you mean {guess}?'}"
        if source not in self._graph.earlier.get(reader, (source,)):
            return f"{written} reads '{source}', which is not earlier on this step's path."
        return None


def step_problems(step: StepDefinition, timezone: str) -> Iterator[Problem]:
    for field, message in _field_problems(step, timezone):
        yield Problem(message, step.key, field)


def _field_problems(step: StepDefinition, timezone: str) -> Iterator[tuple[str, str]]:
    if step.parallel and step.for_each is None:
        yield "parallel", "parallel only applies to a step with for_each."
    if isinstance(step.for_each, str) and not has_expression(step.for_each):
        yield "for_each", "Give an expression that yields a list, such as {{ trigger.items }}."
    if step.type == "action":
        return
    if step.connector not in ("", LOGIC) or step.action or step.connection:
        yield "type", f"A {step.type} takes no connector, action or connection."
    for name in CALL_SETTINGS:
        if getattr(step.settings, name):
            yield "settings", f"{name} only applies to actions."
    if step.type != "transform" and step.for_each is not None:
        yield "for_each", "Only an action or a transform can loop."
    if step.type == "filter":
        if step.settings.continue_on_error:
            yield "settings", "A filter that failed has no Yes or No to continue on. Give its field a default instead."
        if step.config.get("rules") is not None:
            yield from (
                ("rules", text) for text in rule_problems(step.config["rules"], step.config.get("match") or "all")
            )
    if step.type == "delay":
        yield from _delay_problems(step.config, timezone)


def _delay_problems(config: dict[str, Any], timezone: str) -> Iterator[tuple[str, str]]:
    approval = config.get("approval")
    timeout = approval.get("timeout") if isinstance(approval, dict) else None
    for field, value in [("for", config.get("for")), ("until", config.get("until")), ("approval", timeout)]:
        if value is not None and not has_expression(value):
            try:
                parse_time(value, timezone) if field == "until" else parse_duration(value)
            except InvalidInput as error:
                yield field, str(error)
