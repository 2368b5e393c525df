"""Linking and unlinking steps. A step that depends on nothing hangs on the trigger."""

from collections.abc import Iterable
from typing import Literal

from automate.core.definition import Definition, StepDefinition
from automate.core.editing.draft import TRIGGER, Draft, Edited, changed
from automate.core.errors import InvalidInput
from automate.core.graph import Graph, split_dependency
from automate.core.steps.filter import NO
from automate.core.steps.kind import YES

Output = Literal["yes", "no"]


def link(draft: Draft, source: int, target: int, output: Output = "yes") -> Edited:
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


def unlink(draft: Draft, source: int, target: int, output: Output = "yes") -> Edited:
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
    """Steps in which a filter's Yes and No now meet get `join: any`, or they could never run."""
    merged: list[str] = []
    known = before.graph.contradictions().keys()
    while keys := [key for key in Graph(definition.steps).contradictions() if key not in known and key not in merged]:
        merged += keys
        definition = definition.with_steps([changed(s, join="any") if s.key in keys else s for s in definition.steps])
    message = f"Yes and No meet in {', '.join(merged)}, so it now runs when any branch arrives." if merged else ""
    return Edited(definition, message)


def dependencies_on(draft: Draft, source: int, output: str) -> list[str]:
    if source == TRIGGER:
        return []
    step = draft.step(source)
    return [f"{step.key}.{NO}" if output == NO and step.type == "filter" else step.key]


def without(depends_on: list[str], key: str, output: str) -> list[str]:
    return [dependency for dependency in depends_on if split_dependency(dependency) != (key, output)]


def renamed(depends_on: Iterable[str], keys: dict[str, str]) -> list[str]:
    parts = (dependency.strip().partition(".") for dependency in depends_on)
    return [keys.get(key, key) + dot + output for key, dot, output in parts]


def distinct(depends_on: Iterable[str]) -> list[str]:
    links = dict.fromkeys(map(split_dependency, depends_on))
    return [key if output == YES else f"{key}.{output}" for key, output in links]


def descendants(graph: Graph, key: str) -> set[str]:
    return {later for later, earlier in graph.earlier.items() if key in earlier}
