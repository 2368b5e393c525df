"""Pasting in the workflow that the steps came from, which knows more of them than the clipboard does."""

from automate.core.definition import StepDefinition
from automate.core.editing import clipboard, cuts, patches
from automate.core.editing.draft import Draft, Edited, changed
from automate.models import Workflow
from automate.workflows.typed_secrets import TypedSecrets


def paste(draft: Draft, workflow: Workflow, text: str) -> Edited:
    """Steps that were cut go back where they were. Copies get back the credentials that the clipboard lacks."""
    origin, copied = clipboard.read(text)
    if origin != draft.definition.slug:
        return clipboard.paste_elsewhere(draft, copied)
    secrets = TypedSecrets()

    def original_of(copy: StepDefinition, steps: dict[int, StepDefinition]) -> StepDefinition | None:
        step = steps.get(copy.number or 0)
        return step if step and changed(secrets.without(step), at=copy.at) == copy else None

    if not any(step.number in draft.by_number for step in copied) and (since := _since_deletion(workflow, copied[0])):
        deleted = cuts.deleted_by(since[0])
        if len(deleted) == len(copied) and all(original_of(step, deleted) for step in copied):
            return cuts.put_back(draft, since[0], since[1:])
    whole = [changed(original_of(step, draft.by_number) or step, at=step.at) for step in copied]
    return clipboard.paste(draft, whole)


def _since_deletion(workflow: Workflow, step: StepDefinition) -> list[patches.Patch]:
    """The edit that deleted a step, and all later ones."""
    changes = workflow.changes.order_by("revision")
    deletion = changes.filter(touched__regex=rf"(?m)^{step.number}/\*$").last()
    return list(changes.filter(revision__gte=deletion.revision).values_list("patch", flat=True)) if deletion else []
