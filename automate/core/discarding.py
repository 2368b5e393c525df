"""Which steps handle data that must never be stored readably, and what is shown in its place."""

from typing import Any

from automate.core.expressions import references
from automate.core.graph import Graph
from automate.core.scope import RESULTS, result_roots

DISCARDED = "[discarded]"

Root = tuple[str, ...]


def reads_any(value: Any, roots: set[Root]) -> bool:
    return any((path[:2] if path[0] in RESULTS else path[:1]) in roots for path in references(value))


def trigger_roots(hides_trigger: bool) -> set[Root]:
    """A called run hides its trigger if its parent made that of discarded data."""
    return {("trigger",)} if hides_trigger else set()


def masked_configs(graph: Graph, hides_trigger: bool = False) -> dict[str, dict[str, Any]]:
    """The steps whose output is discarded or derived from one that is, each with the config that may be shown."""
    discarding = [step for step in graph.steps.values() if step.settings.discard_output]
    if not (discarding or hides_trigger):
        return {}
    roots = trigger_roots(hides_trigger).union(*map(result_roots, discarding))
    masked = {}
    for step in (graph.steps[key] for key in graph.depths):
        if step.settings.discard_output or reads_any([step.config, step.for_each], roots):
            roots |= result_roots(step)
            masked[step.key] = _mask(step.config, roots | {("item",)} if reads_any(step.for_each, roots) else roots)
    return masked


def _mask(value: Any, roots: set[Root]) -> Any:
    if isinstance(value, dict):
        return {_mask(key, roots): _mask(item, roots) for key, item in value.items()}
    if isinstance(value, list):
        return [_mask(item, roots) for item in value]
    return DISCARDED if reads_any(value, roots) else value


def masked_error(error: dict[str, Any] | None) -> dict[str, Any] | None:
    if error is None or error["kind"] in ("interrupted", "connection"):
        return error
    return {name: value if name in ("kind", "status") else DISCARDED for name, value in error.items()}
