"""Drafts that an import or a restore replaced whole, kept so that they can be had back."""

from automate.core.definition import Definition
from automate.core.editing.draft import Draft, Edited
from automate.core.errors import InvalidInput
from automate.models import ReplacedDraft, Workflow, audit

KEPT = 20


def keep(workflow: Workflow, old: Definition, new: Definition) -> ReplacedDraft | None:
    """Unless nothing of it is lost, since it is the same as the new one or as the published version."""
    content = old.as_data()
    if content == new.as_data() or (workflow.published and workflow.published.content == content):
        return None
    kept = workflow.replaced_drafts.create(content=content, replaced_by=audit.actor.get())
    oldest = list(workflow.replaced_drafts.values_list("pk", flat=True)[KEPT:])
    workflow.replaced_drafts.filter(pk__in=oldest).delete()
    return kept


def restore(draft: Draft, workflow: Workflow, replaced: int) -> Edited:
    if not (kept := workflow.replaced_drafts.filter(pk=replaced).first()):
        raise InvalidInput("That draft is no longer kept.")
    keep(workflow, draft.definition, kept.definition)
    return Edited(kept.definition, f"The draft is “{kept.definition.name}” again, as it was before it was replaced.")
