"""One card's content, apart from where it sits. Equal cards are rendered once."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from django.template.loader import render_to_string

from automate.core.definition import StepDefinition, TriggerDefinition
from automate.core.editing.draft import TRIGGER
from automate.core.errors import InvalidInput
from automate.core.limits import MAX_STEPS
from automate.core.steps.filter import NO
from automate.core.steps.kind import YES
from automate.core.wording import counted
from automate.engine import catalog
from automate.web.canvas.summaries import summarise_step, summarise_trigger


class Note(NamedTuple):
    """A problem, or a warning, which blocks nothing."""

    message: str
    field: str = ""
    is_warning: bool = False

    @property
    def tone(self) -> str:
        return "warning" if self.is_warning else "danger"


class Mark(NamedTuple):
    icon: str
    label: str


class Card(NamedTuple):
    id: int
    key: str
    connector: str
    action: str
    label: str
    summary: str
    editable: bool
    notes: tuple[Note, ...] = ()
    marks: tuple[Mark, ...] = ()
    is_filter: bool = False

    @property
    def outputs(self) -> list[tuple[str, str]]:
        return [(YES, "Yes"), (NO, "No")] if self.is_filter else [(YES, "")]

    @property
    def tally(self) -> str:
        problems = sum(not note.is_warning for note in self.notes)
        return counted(problems or len(self.notes), "problem" if problems else "warning")


def step_card(step: StepDefinition, notes: Sequence[Note], editable: bool) -> Card:
    try:
        action = catalog.find_action(step)
        label, summary = action.label, summarise_step(step, action)
    except InvalidInput:
        label, summary = "Unknown action", ".".join(filter(None, step.operation))
    card = Card(step.number or 0, step.key, *step.operation, label, summary, editable, tuple(notes))
    return card._replace(marks=tuple(_marks(step)), is_filter=step.type == "filter")


def trigger_card(trigger: TriggerDefinition, notes: Sequence[Note], editable: bool) -> Card:
    try:
        declared = catalog.find_trigger(trigger)
        label, summary = declared.label, summarise_trigger(trigger, declared)
    except InvalidInput:
        label, summary = "Unknown trigger", trigger.connector
    marks = (Mark("batch", "Collects events into batches"),) if trigger.batch is not None else ()
    return Card(TRIGGER, "", trigger.connector, trigger.event, label, summary, editable, tuple(notes), marks)


@lru_cache(maxsize=2 * MAX_STEPS)
def render_card(card: Card) -> str:
    return render_to_string("canvas/card.html", {"card": card})


def _marks(step: StepDefinition) -> Iterator[Mark]:
    settings = step.settings
    if step.for_each is not None:
        yield Mark("loop", f"Runs for each item{f', {step.parallel} at a time' if step.parallel else ''}")
    if step.join == "any":
        yield Mark("merge", "Runs when any branch arrives")
    if settings.timeout:
        yield Mark("clock", f"Times out after {settings.timeout:g} s")
    if settings.retry:
        yield Mark("retry", f"Retries: {settings.retry.count}")
    if settings.continue_on_error:
        yield Mark("arrow-right", "Continues on error")
    if settings.raw_response:
        yield Mark("braces", "Gives the raw response")
    if settings.discard_output:
        yield Mark("lock", "Output is discarded")
    if settings.save_to_file:
        yield Mark("file", f"Saves the file {settings.save_to_file}")
    if settings.safe_to_repeat:
        yield Mark("shield", "Safe to repeat")
