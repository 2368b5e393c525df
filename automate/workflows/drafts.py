"""Changing a workflow's draft. Every change, from any interface, ends in `store`."""

from typing import Any

from automate.core import layout
from automate.core.definition import Definition, StepDefinition
from automate.core.errors import InvalidInput
from automate.core.graph import Graph
from automate.core.limits import MAX_STEPS
from automate.core.numbering import keep_numbers
from automate.core.reading import read_definition, read_step
from automate.models import Step, Workflow
from automate.models.transactions import writing


def locked(workflow: Workflow) -> Workflow:
    """The workflow as it is now, held against other editors. Call inside `writing()`."""
    return Workflow.objects.select_for_update(no_key=True).get(pk=workflow.pk)


def store(workflow: Workflow, definition: Definition) -> None:
    """Make the draft equal to a definition whose steps are numbered. Call inside `writing()`, on a locked workflow."""
    if len(definition.steps) > MAX_STEPS:
        raise InvalidInput(f"A workflow has at most {MAX_STEPS:,} steps.")
    workflow.slug, workflow.name, workflow.timezone = definition.slug, definition.name, definition.timezone
    workflow.concurrency, workflow.keep_history = definition.concurrency, definition.keep_history
    workflow.trigger = definition.trigger.as_data()
    workflow.next_number = max([workflow.next_number, *((step.number or 0) + 1 for step in definition.steps)])
    workflow.revision += 1
    workflow.save()

    # A step is its number: a renamed one keeps its sample.
    stored = {row["number"]: row for row in workflow.steps.values(*StepDefinition.model_fields)}
    wanted = {step.number or 0: _columns(step) for step in _placed(definition.steps)}
    changed = {number for number, columns in wanted.items() if repr(stored.get(number)) != repr(columns)}
    outdated = workflow.steps.filter(number__in=changed | (stored.keys() - wanted.keys()))
    samples = {number: sample for number, sample in outdated.values_list("number", "sample") if number in wanted}
    outdated.delete()
    Step.objects.bulk_create(
        Step(workflow=workflow, sample=_kept_sample(samples, stored, wanted[number]), **wanted[number])
        for number in changed
    )


def _columns(step: StepDefinition) -> dict[str, Any]:
    return dict(step) | {"settings": step.settings.as_data(), "at": list(step.at or ())}


def _kept_sample(samples: dict[int, Any], stored: dict[int, Any], step: dict[str, Any]) -> Any:
    before = stored.get(step["number"], {})
    same_action = all(before.get(name) == step[name] for name in ("type", "connector", "action"))
    return samples.get(step["number"]) if same_action and not step["settings"].get("discard_output") else None


def _placed(steps: list[StepDefinition]) -> list[StepDefinition]:
    if all(step.at for step in steps):
        return steps
    places = layout.fill_in(Graph(steps))
    return [step if step.at else step.model_copy(update={"at": places[step.key]}) for step in steps]


def import_data(data: Any) -> Workflow:
    """Create or update a draft, by slug, from data in the file's shape."""
    definition = read_definition(data)
    chosen = {str(step["key"]) for step in data.get("steps") or () if step.get("number")}
    with writing():
        workflow = Workflow.objects.select_for_update(no_key=True).filter(slug=definition.slug).first() or Workflow()
        known = {step.key: step for step in workflow.draft().steps} if workflow.pk else {}
        numbers = {key: step.number or 0 for key, step in known.items()}
        steps = keep_numbers(definition, numbers, workflow.next_number, chosen).steps
        if all(step.key in known for step in steps):
            steps = [step.model_copy(update={"at": step.at or known[step.key].at}) for step in steps]
        store(workflow, definition.with_steps(steps))
    return workflow


def save_step(workflow: Workflow, data: Any) -> StepDefinition:
    """Add a step, or update in place the one that has its key."""
    step = read_step(data)
    with writing():
        workflow = locked(workflow)
        draft = workflow.draft()
        steps = {known.key: known for known in draft.steps}
        last_position = max((known.position or 0 for known in draft.steps), default=0)
        before = steps.get(step.key) or StepDefinition(
            key=step.key, number=workflow.next_number, position=last_position + 1
        )
        position = before.position if step.position is None else step.position
        kept = {"number": before.number, "position": position, "at": step.at or before.at}
        steps[step.key] = step.model_copy(update=kept)
        store(workflow, draft.with_steps(list(steps.values())))
    return next(saved for saved in workflow.draft().steps if saved.key == step.key)
