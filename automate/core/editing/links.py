"""Linking and unlinking steps. A step that depends on nothing hangs on the trigger."""

from collections.abc import Iterable

from automate.core.definition import Definition, StepDefinition
from automate.core.editing.draft import TRIGGER, Draft, Edited, changed
from automate.core.errors import InvalidInput
from automate.core.graph import Graph, split_dependency
from automate.core.problems import output_labels
from automate.core.steps import kind_of
from automate.core.steps.kind import YES


def link(draft: Draft, source: int, target: int, output: str = YES) -> Edited:
    if target == TRIGGER:
        raise InvalidInput("The trigger comes first, so nothing can lead into it.")
    step = draft.step(target)
    if source == TRIGGER:
        hint = " To run it straight off the trigger, delete its other links." if step.depends_on else ""
        raise InvalidInput(f"{step.key} already comes after the trigger.{hint}")
    added = dependencies_on(draft, source, output)
    if split_dependency(added[0]) in map(split_dependency, step.depends_on):
        raise InvalidInput("These steps are already linked.")
    return set_dependencies(draft, step, [*step.depends_on, *added])


def unlink(draft: Draft, source: int, target: int, output: str = YES) -> Edited:
    step = draft.step(target)
    if source == TRIGGER:
        raise InvalidInput(f"{step.key} has to start somewhere. Link another step to it, and this link goes.")
    kept = without(step.depends_on, draft.step(source).key, output)
    message = "Link deleted." if kept else f"Link deleted. {step.key} now runs off the trigger."
    return Edited(draft.having(changed(step, depends_on=kept)), message)


def set_dependencies(draft: Draft, step: StepDefinition, depends_on: list[str]) -> Edited:
    definition = draft.having(changed(step, depends_on=depends_on))
    graph = Graph(definition.steps)
    if len(graph.depths) < len(draft.graph.depths):
        cycle = next((cycle for cycle in graph.cycles() if step.key in cycle), graph.cycles()[0])
        raise InvalidInput(f"That would form a cycle: {' → '.join(cycle)}. A step cannot wait for itself.")
    return merging_branches(draft, definition)


def merging_branches(before: Draft, definition: Definition) -> Edited:
    """Steps in which two outputs of one step now meet get `join: any`, or they could never run."""
    merged: dict[str, tuple[str, str, str]] = {}
    known = before.graph.contradictions().keys()
    while True:
        graph = Graph(definition.steps)
        found = {key: both for key, both in graph.contradictions().items() if key not in known and key not in merged}
        if not found:
            break
        merged |= found
        definition = definition.with_steps([changed(s, join="any") if s.key in found else s for s in definition.steps])
    if not merged:
        return Edited(definition)
    fork, *outputs = next(iter(merged.values()))
    labels = output_labels(graph.steps[fork])
    both = " and ".join(label or "Success" for output, label in labels.items() if output in outputs) or "Two branches"
    return Edited(definition, f"{both} meet in {', '.join(merged)}, so it now runs when any branch arrives.")


def dependencies_on(draft: Draft, source: int, output: str) -> list[str]:
    if source == TRIGGER:
        return []
    step = draft.step(source)
    if output not in output_labels(step):
        raise InvalidInput(f"{step.key} has no {'usual output' if output == YES else f'output “{output}”'} to follow.")
    return [dependency_on(step.key, output)]


def dependency_on(key: str, output: str) -> str:
    return key if output == YES else f"{key}.{output}"


def first_output(step: StepDefinition) -> str | None:
    """The one that is meant where none is named. A step that always fails has none."""
    return next(iter(kind_of(step).outputs(step.config)), None)


def redirected(draft: Draft, key: str, outputs: dict[str, str]) -> list[StepDefinition]:
    """The steps that follow these outputs of a step, each now following the output that has taken its place."""

    def follow(dependency: str) -> str:
        source, output = split_dependency(dependency)
        return dependency_on(key, outputs[output]) if source == key and output in outputs else dependency

    followers = {
        link.target: draft.graph.steps[link.target] for link in draft.graph.outgoing[key] if link.output in outputs
    }
    return [changed(step, depends_on=distinct(map(follow, step.depends_on))) for step in followers.values()]


def without(depends_on: list[str], key: str, output: str) -> list[str]:
    return [dependency for dependency in depends_on if split_dependency(dependency) != (key, output)]


def renamed(depends_on: Iterable[str], keys: dict[str, str]) -> list[str]:
    parts = (dependency.strip().partition(".") for dependency in depends_on)
    return [keys.get(key, key) + dot + output for key, dot, output in parts]


def distinct(depends_on: Iterable[str]) -> list[str]:
    return [dependency_on(*link) for link in dict.fromkeys(map(split_dependency, depends_on))]


def descendants(graph: Graph, key: str) -> set[str]:
    return {later for later, earlier in graph.earlier.items() if key in earlier}
