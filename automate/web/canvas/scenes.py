"""All that a canvas shows: cards, their places, and the links between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.safestring import SafeString, mark_safe

from automate.core import layout
from automate.core.definition import Definition
from automate.core.editing.draft import TRIGGER
from automate.core.graph import Graph
from automate.core.steps.kind import YES
from automate.models import StepStatus
from automate.web.canvas.cards import Card, Note, render_card, step_card, trigger_card


@dataclass(frozen=True)
class Scene:
    """Cards are in order of stage and then position."""

    cards: list[Card]
    places: list[tuple[int, float, float]]
    links: list[tuple[int, str, int]]

    statuses = StepStatus.values

    @property
    def html(self) -> SafeString:
        return mark_safe("".join(map(render_card, self.cards)))

    @property
    def shape(self) -> dict[str, Any]:
        return {"places": self.places, "links": self.links}


def draw(definition: Definition, notes: Mapping[str, Sequence[Note]] | None = None, editable: bool = False) -> Scene:
    """`notes` are by step key, and under "" for the trigger."""
    notes, graph = notes or {}, Graph(definition.steps)
    keys = dict.fromkeys([*(key for stage in graph.stages for key in stage), *graph.steps])
    numbers = {key: step.number or 0 for key, step in graph.steps.items()}
    trigger_at = definition.trigger.at or layout.TRIGGER_AT
    places = layout.fill_in(graph, trigger_at)
    cards = [trigger_card(definition.trigger, notes.get("", ()), editable)]
    for key in keys:
        linked = (link.output for link in graph.outgoing[key])
        cards.append(step_card(graph.steps[key], linked, notes.get(key, ()), editable))
    links = [(TRIGGER, YES, numbers[key]) for key in graph.roots]
    links += [(numbers[source], output, numbers[key]) for key in keys for source, output, _ in graph.incoming[key]]
    return Scene(cards, [(TRIGGER, *trigger_at), *((numbers[key], *places[key]) for key in keys)], links)
