"""How steps hang together. It copes with a draft's faults, so that they can be named and drawn."""

from collections import deque
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from automate.core.definition import StepDefinition

YES, NO = "yes", "no"


class Link(NamedTuple):
    source: str
    output: str
    target: str


def split_dependency(dependency: str) -> tuple[str, str]:
    """The key and the output that an item of `depends_on` names. Every step's ordinary output counts as Yes."""
    key, _, output = dependency.strip().partition(".")
    return key, output.lower() or YES


class Graph:
    def __init__(self, steps: Iterable[StepDefinition]) -> None:
        self.steps = {step.key: step for step in sorted(steps, key=lambda step: (step.position or 0, step.number or 0))}
        self.incoming: dict[str, list[Link]] = {key: [] for key in self.steps}
        self.outgoing: dict[str, list[Link]] = {key: [] for key in self.steps}
        for key, step in self.steps.items():
            for source, output in dict.fromkeys(map(split_dependency, step.depends_on)):
                if source in self.steps:
                    link = Link(source, output, key)
                    self.incoming[key].append(link)
                    self.outgoing[source].append(link)
        self.roots = [key for key, links in self.incoming.items() if not links]
        self.leaves = [key for key, links in self.outgoing.items() if not links]
        self.link_counts = {key: len(links) for key, links in self.incoming.items()}

    @cached_property
    def depths(self) -> dict[str, int]:
        """Each step's longest distance from the trigger, parents first. Steps in or after a cycle are absent."""
        unmet = dict(self.link_counts)
        depths = dict.fromkeys(self.roots, 0)
        queue = deque(self.roots)
        while queue:
            for source, _, target in self.outgoing[queue.popleft()]:
                unmet[target] -= 1
                if not unmet[target]:
                    depths[target] = depths[source] + 1
                    queue.append(target)
        return depths

    @cached_property
    def stages(self) -> list[list[str]]:
        stages: list[list[str]] = [[] for _ in range(max(self.depths.values(), default=-1) + 1)]
        for key in self.steps:
            if key in self.depths:
                stages[self.depths[key]].append(key)
        return stages

    @cached_property
    def earlier(self) -> dict[str, set[str]]:
        """The steps on each step's own path."""
        earlier: dict[str, set[str]] = {}
        for key in self.depths:
            earlier[key] = set()
            for link in self.incoming[key]:
                earlier[key] |= earlier[link.source]
                earlier[key].add(link.source)
        return earlier

    def cycles(self) -> list[list[str]]:
        """Separate cycles, each as a path in running order that ends where it began."""
        cycles, seen = [], set(self.depths)
        for key in self.steps:
            trail: list[str] = []
            while key not in seen:
                seen.add(key)
                trail.append(key)
                key = next(link.source for link in self.incoming[key] if link.source not in self.depths)
            if key in trail:
                cycles.append([key, *reversed(trail[trail.index(key) :])])
        return cycles

    def contradictions(self) -> dict[str, str]:
        """The `join: all` steps that can never run, each with a filter whose Yes and No it both needs."""
        needs: dict[str, set[tuple[str, str]]] = {}
        found = {}
        for key in self.depths:
            by_link = [
                needs[source] | {(source, output)} if self.steps[source].type == "filter" else needs[source]
                for source, output, _ in self.incoming[key]
            ] or [set()]
            needs[key] = set.union(*by_link) if self.steps[key].join == "all" else set.intersection(*by_link)
            if both := sorted(name for name, output in needs[key] if output == NO and (name, YES) in needs[key]):
                found[key] = both[0]
                needs[key] = set()
        return found
