"""Automatic places on the canvas: a row per stage, top to bottom, each step under its parents."""

from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import TypeVar

from automate.core.definition import StepDefinition
from automate.core.graph import Graph
from automate.core.steps import kind_of
from automate.core.steps.kind import ERROR

GRID = 16
COLUMN = 320
ROW = 160
CARD_WIDTH = 256
# A card with more than two outputs is this much wider for each, and keeps a corner for its error output.
OUTPUT_WIDTH = 80
CORNER_WIDTH = 32
# Up to this many outputs, a column is kept for each, linked or not.
MOST_COLUMNS_KEPT = 5

TRIGGER_AT = (0, 0)

Place = tuple[float, float]
Name = TypeVar("Name")


def width_of(step: StepDefinition) -> int:
    return card_width(len(kind_of(step).outputs(step.config)))


def card_width(outputs: int) -> int:
    return CARD_WIDTH if outputs <= 2 else outputs * OUTPUT_WIDTH + CORNER_WIDTH


def room_taken(steps: Iterable[StepDefinition]) -> list[Place]:
    return [place for step in steps if step.at for place in _covered(step, step.at)]


def _covered(step: StepDefinition, at: Place) -> list[Place]:
    """A wide card counts as several in a row."""
    extra = width_of(step) - CARD_WIDTH
    return [(at[0] + shift, at[1]) for shift in (*range(0, extra, CARD_WIDTH), extra)]


def making_room(grown: StepDefinition, steps: Iterable[StepDefinition]) -> dict[str, Place]:
    """New places for the cards that one which has grown wider pushes to the right."""
    if not grown.at:
        return {}
    left, top = grown.at
    moved: dict[str, Place] = {}
    edge = left + width_of(grown)
    row = [(step.at, step.key, width_of(step)) for step in steps if step.at and abs(step.at[1] - top) < ROW * 0.75]
    for (x, y), key, width in sorted(row):
        if left < x < edge + GRID:
            moved[key] = (_snap(edge + COLUMN - CARD_WIDTH), y)
            edge = moved[key][0] + width
    return moved


def tidy(graph: Graph) -> dict[str, Place]:
    places: dict[str, Place] = {}
    in_cycles = [key for key in graph.steps if key not in graph.depths]
    for row, keys in enumerate(filter(None, [*graph.stages, in_cycles]), start=1):
        wishes = {key: _under_parents(graph, key, places) for key in keys}
        ordered = sorted(keys, key=lambda key: (wishes[key], (graph.steps[key].at or (0, 0))[0]))
        xs: list[float] = []
        free = float("-inf")
        for key in ordered:
            xs.append(max(wishes[key], free))
            free = xs[-1] + width_of(graph.steps[key]) + COLUMN - CARD_WIDTH
        drift = fmean(xs) - fmean(wishes.values())
        places |= {key: (_snap(x - drift), row * ROW) for key, x in zip(ordered, xs, strict=True)}
    return places


def fill_in(graph: Graph, trigger_at: Place = TRIGGER_AT) -> dict[str, Place]:
    """Places for all steps. Those that have one stay; the others go under their parents, on the first free spot."""
    places: dict[str, Place] = {key: step.at for key, step in graph.steps.items() if step.at}
    if not places:
        return {key: (x + trigger_at[0], y + trigger_at[1]) for key, (x, y) in tidy(graph).items()}
    unplaced = [key for key in graph.depths | graph.link_counts if key not in places]
    taken = room_taken(graph.steps.values()) if unplaced else []
    for key in unplaced:
        parents = [places[link.source] for link in graph.incoming[key] if link.source in places]
        x = _under_parents(graph, key, places) if parents else trigger_at[0]
        places[key] = free_spot((_snap(x), max(y for _, y in parents or [trigger_at]) + ROW), taken)
        taken += _covered(graph.steps[key], places[key])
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
    links = [link for link in graph.incoming[key] if link.source in places]
    middles = [places[source][0] + _aside(graph, source, output) for source, output, _ in links]
    return fmean(middles or [CARD_WIDTH / 2]) - width_of(graph.steps[key]) / 2


def _aside(graph: Graph, key: str, output: str) -> float:
    """How far from a card's left what follows an output is centred: a column each, and Error to the right of all."""
    step, linked = graph.steps[key], {link.output for link in graph.outgoing[key]}
    columns = list(kind_of(step).outputs(step.config))
    if len(columns) > MOST_COLUMNS_KEPT:
        columns = [each for each in columns if each in linked]
    elif len(columns) == 2 and columns[1] not in linked:
        del columns[1]
    index = columns.index(output) if output in columns else len(columns) if output == ERROR else 0
    return width_of(step) / 2 + (index - max(len(columns) - 1, 0) / 2) * COLUMN


def _snap(x: float) -> int:
    return round(x / GRID) * GRID
