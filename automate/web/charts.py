"""Bar charts, drawn on the server as SVG. Places are percentages, so a chart fills any width.

Put a `BarChart` in a template's context and write `{% include "frame/chart.html" %}`, with it named `chart`.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from automate.core.values import as_text

BAR_SHARE = 0.72
WIDEST_BAR_PERCENT = 7
LOWEST_BAR_PERCENT = 1.5


class Series(NamedTuple):
    """`tone` is a class that sets a colour, such as tone-danger. Several series are stacked."""

    name: str
    values: Sequence[float]
    tone: str = ""


class Box(NamedTuple):
    y: float
    height: float
    tone: str


class Column(NamedTuple):
    x: float
    caption: str
    boxes: list[Box]


@dataclass
class BarChart:
    title: str
    labels: Sequence[str]
    series: Sequence[Series]

    @cached_property
    def _range(self) -> tuple[float, float]:
        stacks = list(zip(*(series.values for series in self.series), strict=True))
        top = max((sum(value for value in stack if value > 0) for stack in stacks), default=0)
        depth = max((-sum(value for value in stack if value < 0) for stack in stacks), default=0)
        reach = _round_up(max(top, depth) or 1)
        return -reach if depth else 0, reach if top or not depth else 0

    @property
    def scale(self) -> list[str]:
        """The values at the top, in the middle and at the bottom."""
        bottom, top = self._range
        return [short_number(value) for value in (top, (top + bottom) / 2, bottom)]

    @property
    def slot_width(self) -> float:
        return round(100 / max(len(self.labels), 1), 3)

    @property
    def bar_width(self) -> float:
        return round(min(self.slot_width * BAR_SHARE, WIDEST_BAR_PERCENT), 3)

    @property
    def axis(self) -> list[str]:
        return list(dict.fromkeys([*self.labels[:1], *self.labels[-1:]]))

    @property
    def columns(self) -> Iterator[Column]:
        for index, label in enumerate(self.labels):
            values = [(series, series.values[index]) for series in self.series]
            amounts = ", ".join(f"{Decimal(as_text(value)):,f} {series.name}".strip() for series, value in values)
            x = round((index + 0.5) * self.slot_width - self.bar_width / 2, 3)
            yield Column(x, f"{label}: {amounts}", list(self._stack(values)))

    def _stack(self, values: list[tuple[Series, float]]) -> Iterator[Box]:
        bottom, top = self._range
        above = below = top / (top - bottom) * 100
        for series, value in values:
            height = max(abs(value) / (top - bottom) * 100, LOWEST_BAR_PERCENT)
            if value > 0:
                above -= height
                yield Box(round(above, 2), round(height, 2), series.tone)
            elif value < 0:
                yield Box(round(below, 2), round(height, 2), series.tone)
                below += height


def short_number(value: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1e12:
            return f"{value / size:.3g}{suffix}"
    return f"{value + 0:.3g}"


def _round_up(value: float) -> float:
    """To a number whose half is round too."""
    unit = 10 ** max(math.floor(math.log10(value)), -9)
    return next((step * unit for step in (2, 4, 6, 8) if step * unit >= value), 10 * unit)
