"""The next-steps decision: as steps end, which of the others run and which are skipped."""

from collections import deque
from typing import NamedTuple

from automate.core.graph import YES, Graph


class Skip(NamedTuple):
    reason: str
    after_failure: bool = False


class Progress:
    """One run's way through the graph. `ready` holds each step whose dependencies have ended, and its Skip if any."""

    __slots__ = ("_graph", "_led_to", "_skips", "_unmet", "ready")

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._unmet = graph.link_counts.copy()
        self._skips: dict[str, Skip] = {}
        self._led_to: set[str] = set()
        self.ready: deque[tuple[str, Skip | None]] = deque([(key, None) for key in graph.roots])

    def end(self, key: str, outcome: str | Skip) -> None:
        """A step ended: it left by its Yes or No output, or it stops everything after it."""
        for _, output, target in self._graph.outgoing[key]:
            if outcome == output:
                self._led_to.add(target)
            else:
                self._close_link(key, target, outcome)
            self._unmet[target] -= 1
            if not self._unmet[target]:
                skip = self._skips.get(target)
                if (
                    skip
                    and not skip.after_failure
                    and target in self._led_to
                    and self._graph.steps[target].join == "any"
                ):
                    skip = None
                self.ready.append((target, skip))

    def _close_link(self, key: str, target: str, outcome: str | Skip) -> None:
        if not isinstance(outcome, Skip):
            outcome = Skip(f"The filter '{key}' passed." if outcome == YES else did_not_pass(key))
        if outcome.after_failure or target not in self._skips:
            self._skips[target] = outcome


def did_not_pass(key: str) -> str:
    return f"The filter '{key}' did not pass."


def failure_of(key: str) -> Skip:
    return Skip(f"The step '{key}' failed.", after_failure=True)
