"""The next-steps decision: as steps end, which of the others run and which are skipped."""

from collections import deque
from collections.abc import Collection
from typing import Any, NamedTuple

from automate.core.definition import StepDefinition
from automate.core.graph import Graph
from automate.core.steps.kind import ERROR, YES


class Skip(NamedTuple):
    reason: str
    after_failure: bool = False


class Progress:
    """One way through a graph. Each step whose dependencies have ended goes on `ready`, with its Skip if it has one.

    Several may share one `ready`, so each puts itself first: `(progress, key, skip)`.
    """

    def __init__(self, graph: Graph, ready: deque[Any]) -> None:
        self._graph, self._ready = graph, ready
        self._unmet = graph.link_counts.copy()
        self._skips: dict[str, Skip] = {}
        self._led_to: set[str] = set()
        self.steps_left = len(graph.steps)
        for key in graph.roots:
            ready.append((self, key, None))

    def end(self, key: str, exits: Collection[str], otherwise: Skip) -> None:
        """A step ended. The run goes on by `exits`, and what hangs on its other outputs is skipped."""
        self.steps_left -= 1
        for _, output, target in self._graph.outgoing[key]:
            if output in exits:
                self._led_to.add(target)
            elif otherwise.after_failure or target not in self._skips:
                self._skips[target] = otherwise
            self._unmet[target] -= 1
            if not self._unmet[target]:
                skip = self._skips.get(target)
                if skip and not skip.after_failure and self._is_merge(target):
                    skip = None
                self._ready.append((self, target, skip))

    def _is_merge(self, key: str) -> bool:
        return key in self._led_to and self._graph.steps[key].join == "any"


def failure_exits(step: StepDefinition, uses_error_output: bool, error: dict[str, Any]) -> list[str]:
    """The outputs by which a run goes on after this step has failed. With none, the run fails."""
    takes_error_output = uses_error_output and error.get("kind") != "interrupted"
    return [YES] * step.settings.continue_on_error + [ERROR] * takes_error_output
