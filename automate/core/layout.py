"""Automatic places on the canvas: a row per stage, top to bottom, each step under its parents."""

from statistics import fmean

from automate.core.graph import NO, Graph

GRID = 16
COLUMN = 320
ROW = 160

TRIGGER_AT = (0, 0)


def tidy(graph: Graph) -> dict[str, tuple[int, int]]:
    places: dict[str, tuple[int, int]] = {}
    in_cycles = [key for key in graph.steps if key not in graph.depths]
    for row, keys in enumerate(filter(None, [*graph.stages, in_cycles]), start=1):
        wishes = {key: _under_parents(graph, key, places) for key in keys}
        ordered = sorted(keys, key=lambda key: (wishes[key], any(link.output == NO for link in graph.incoming[key])))
        xs: list[float] = []
        for key in ordered:
            xs.append(max(wishes[key], xs[-1] + COLUMN) if xs else wishes[key])
        drift = fmean(xs) - fmean(wishes.values())
        places |= {key: (round((x - drift) / GRID) * GRID, row * ROW) for key, x in zip(ordered, xs, strict=True)}
    return places


def _under_parents(graph: Graph, key: str, places: dict[str, tuple[int, int]]) -> float:
    return fmean([places[link.source][0] for link in graph.incoming[key] if link.source in places] or [0])


def fill_in(graph: Graph) -> dict[str, tuple[float, float]]:
    """Places for all steps. Those that have one stay; the others go under their parents, on the first free spot."""
    places: dict[str, tuple[float, float]] = {key: step.at for key, step in graph.steps.items() if step.at}
    if not places:
        return dict(tidy(graph))
    for key in [key for key in graph.depths | graph.link_counts if key not in places]:
        parents = [places[link.source] for link in graph.incoming[key] if link.source in places] or [TRIGGER_AT]
        x, y = round(fmean(x for x, _ in parents) / GRID) * GRID, max(y for _, y in parents) + ROW
        for taken in sorted(left for left, top in places.values() if abs(top - y) < ROW * 0.75):
            if abs(taken - x) < COLUMN * 0.9:
                x = round(taken / GRID) * GRID + COLUMN
        places[key] = (x, y)
    return places
