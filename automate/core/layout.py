"""Automatic places on the canvas: a row per stage, top to bottom, each step under its parents."""

from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import TypeVar

from automate.core.graph import Graph
from automate.core.steps.filter import NO

GRID = 16
COLUMN = 320
ROW = 160

TRIGGER_AT = (0, 0)

Place = tuple[float, float]
Name = TypeVar("Name")


def tidy(graph: Graph) -> dict[str, Place]:
    places: dict[str, Place] = {}
    in_cycles = [key for key in graph.steps if key not in graph.depths]
    for row, keys in enumerate(filter(None, [*graph.stages, in_cycles]), start=1):
        wishes = {key: _under_parents(graph, key, places) for key in keys}
        ordered = sorted(keys, key=lambda key: (wishes[key], (graph.steps[key].at or (0, 0))[0]))
        xs: list[float] = []
        for key in ordered:
            xs.append(max(wishes[key], xs[-1] + COLUMN) if xs else wishes[key])
        drift = fmean(xs) - fmean(wishes.values())
        places |= {key: (_snap(x - drift), row * ROW) for key, x in zip(ordered, xs, strict=True)}
    return places


def fill_in(graph: Graph, trigger_at: Place = TRIGGER_AT) -> dict[str, Place]:
    """Places for all steps. Those that have one stay; the others go under their parents, on the first free spot."""
    places: dict[str, Place] = {key: step.at for key, step in graph.steps.items() if step.at}
    if not places:
        return {key: (x + trigger_at[0], y + trigger_at[1]) for key, (x, y) in tidy(graph).items()}
    for key in [key for key in graph.depths | graph.link_counts if key not in places]:
        parents = [places[link.source] for link in graph.incoming[key] if link.source in places]
        x = _under_parents(graph, key, places) if parents else trigger_at[0]
        places[key] = free_spot((_snap(x), max(y for _, y in parents or [trigger_at]) + ROW), places.values())
    return places


def free_spot(wish: Place, taken: Iterable[Place]) -> Place:
    x, y = wish
    for left in sorted(left for left, top in taken if abs(top - y) < ROW * 0.75):
        if abs(left - x) < COLUMN * 0.9:
            x = _snap(left) + COLUMN
    return x, y


def beside(places: Mapping[Name, Place], taken: Iterable[Place]) -> dict[Name, Place]:
    """The same arrangement, moved right to the first room that is free for all of it."""
    taken = list(taken)
    left, _ = corner(places.values())
    shift = max(x for x, _ in places.values()) - left + COLUMN
    # Each pair of a moved card and a card in its row rules out the shifts around their distance.
    clashes = [(other - x, 0) for x, y in places.values() for other, top in taken if abs(top - y) < ROW * 0.75]
    shift, _ = free_spot((shift, 0), clashes)
    return {name: (x + shift, y) for name, (x, y) in places.items()}


def corner(places: Iterable[Place]) -> Place:
    xs, ys = zip(*places, strict=True)
    return min(xs), min(ys)


def shifted(places: Mapping[Name, Place], top_left: Place) -> dict[Name, Place]:
    left, top = corner(places.values())
    return {name: (x - left + top_left[0], y - top + top_left[1]) for name, (x, y) in places.items()}


def _under_parents(graph: Graph, key: str, places: dict[str, Place]) -> float:
    """A filter that uses both of its outputs has Yes to its left and No to its right."""
    xs = []
    for source, output, _ in graph.incoming[key]:
        if source in places:
            forks = any(link.output == NO for link in graph.outgoing[source])
            xs.append(places[source][0] + forks * (COLUMN if output == NO else -COLUMN) / 2)
    return fmean(xs or [0])


def _snap(x: float) -> int:
    return round(x / GRID) * GRID
