"""The problems of a workflow that can be found without knowing its connectors."""

from collections.abc import Iterator
from typing import Any

from automate.core.definition import LOGIC, StepDefinition
from automate.core.errors import ExpressionError, Problem
from automate.core.expressions import has_expression, references
from automate.core.graph import Graph, split_dependency
from automate.core.links import is_link, link_problem
from automate.core.numbering import number_in
from automate.core.scope import ALWAYS, IN_LOOPS
from automate.core.steps import RUN_WORKFLOW, kind_of
from automate.core.steps.kind import ERROR, YES
from automate.core.wording import did_you_mean

# Stands where a copied step read something that did not come along.
BLANK = "fill_in"
CALL_SETTINGS = ("raw_response", "safe_to_repeat")


def graph_problems(graph: Graph) -> Iterator[Problem]:
    for cycle in graph.cycles():
        yield Problem(f"These steps form a cycle: {' → '.join(cycle)}.", cycle[0], "depends_on")
    for key, (source, *outputs) in graph.contradictions().items():
        fork = graph.steps[source]
        both = " and ".join(output_labels(fork).get(output) or "the usual output" for output in outputs)
        message = f"It needs both {both} of the {fork.type} '{source}', so it can never run. Set join: any."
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
    step = graph.steps[key]
    outputs = output_labels(step)
    if output not in outputs:
        choices = (key if name == YES and not label else f"{key}.{name}" for name, label in outputs.items())
        return f"'{dependency}' names no output of the {step.type} '{key}'. It has {', '.join(choices)}."
    if "." in dependency and not outputs[output]:
        return f"'{key}' is not a filter, so it has no Yes and No. Depend on '{key}'."
    return None


def output_labels(step: StepDefinition) -> dict[str, str]:
    """Every output of the step. Its usual one, if that is the only other, has no label."""
    return kind_of(step).outputs(step.config) | {ERROR: "Error"}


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
                messages = [self.problem(step.key, path, in_loop) for path in references(value)]
            except ExpressionError as error:
                messages = [] if field in kind_of(step).own_fields else [str(error)]
            yield from (Problem(message, step.key, field) for message in dict.fromkeys(messages) if message)

    def problem(self, reader: str, path: tuple[str | int, ...], in_loop: bool) -> str | None:
        root, name = str(path[0]), str(path[1]) if len(path) > 1 else None
        if is_link(path):
            return link_problem(path, self._graph.steps.values())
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
        elif root in ALWAYS:
            return None
        else:
            guess = f"steps.{root}" if root in self._graph.steps else f"trigger.{root}"
            return f"Unknown name '{root}'.{did_you_mean(root, ALWAYS) or f' Did you mean {guess}?'}"
        if source not in self._graph.earlier.get(reader, (source,)):
            return f"{written} reads '{source}', which is not earlier on this step's path."
        return None


def output_problems(graph: Graph, output: Any) -> list[str]:
    """A called workflow's output is read when all of its steps have ended."""
    try:
        paths = references(output)
    except ExpressionError as error:
        return [str(error)]
    names = _Names(graph)
    return list(dict.fromkeys(filter(None, (names.problem("", path, False) for path in paths))))


def step_problems(step: StepDefinition, timezone: str) -> Iterator[Problem]:
    for field, message in _field_problems(step, timezone):
        yield Problem(message, step.key, field)


def _field_problems(step: StepDefinition, timezone: str) -> Iterator[tuple[str, str]]:
    if step.parallel and step.for_each is None:
        yield "parallel", "parallel only applies to a step with for_each."
    if isinstance(step.for_each, str) and not has_expression(step.for_each):
        yield "for_each", "Give an expression that yields a list, such as {{ trigger.items }}."
    kind, retry = kind_of(step), step.settings.retry
    if retry and retry.on and retry.on_status:
        yield "settings", "Use either retry.on or retry.on_status, not both."
    for name in ("timeout", "raw_response") if kind is RUN_WORKFLOW else ():
        if getattr(step.settings, name):
            yield "settings", f"{name} does not apply to running a workflow. Set it on that workflow's own steps."
    if kind.calls_out:
        return
    if step.connector not in ("", LOGIC) or step.action or step.connection:
        yield "type", f"A {step.type} takes no connector, action or connection."
    for name in CALL_SETTINGS:
        if getattr(step.settings, name):
            yield "settings", f"{name} only applies to actions."
    if retry and not retry.on:
        yield "settings", "retry only applies to actions, unless it has on: any."
    if step.for_each is not None and not kind.can_loop:
        yield "for_each", "Only an action or a transform can loop."
    if kind.decision and step.settings.continue_on_error:
        advice = "Give its field a default, or use its error output."
        yield "settings", f"A {step.type} that failed has no answer to continue on. {advice}"
    yield from kind.problems(step.config, timezone)
