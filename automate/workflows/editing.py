"""Saving the editor's edits. Each says what was meant and is applied to the draft as it is now, so most merge."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from automate.core.editing import patches
from automate.core.editing.draft import Conflict, Draft, Edited
from automate.models import Workflow
from automate.models.transactions import writing
from automate.workflows import drafts

STALE = "Not saved, because this was just changed in another tab or by someone else."


@dataclass(frozen=True)
class Author:
    """`since` is the revision on which the edit was made, and `token` names the edit."""

    tab: str
    since: int
    token: str


@dataclass(frozen=True)
class Saved:
    workflow: Workflow
    edited: Edited
    has_changed: bool


def save_edit(workflow: Workflow, author: Author, edit: Callable[[Draft], Edited]) -> Saved:
    """Raises Conflict if the edit would overwrite what its author has not seen. Sent twice, it is made once."""
    with writing():
        workflow = drafts.locked(workflow)
        before = workflow.draft()
        if workflow.changes.filter(token=author.token).exists():
            return Saved(workflow, Edited(before), has_changed=True)
        edited = edit(Draft(before, workflow.next_number))
        if not (patch := patches.compare(before, edited.definition)):
            return Saved(workflow, edited, has_changed=False)
        _refuse_if_stale(workflow, author, patch)
        stored = drafts.store(workflow, edited.definition, before, author.token, author.tab, edited.replaced)
    return Saved(workflow, replace(edited, definition=stored), has_changed=True)


def revert(draft: Draft, workflow: Workflow, tokens: list[str]) -> Edited:
    """Undo the edits with these tokens. Reverting that in turn is a redo."""
    changes = workflow.changes.filter(token__in=tokens).exclude(token="").order_by("-revision")
    if len(changes) < len(set(tokens)) or not all(change.patch for change in changes):
        raise Conflict("That edit is too far back to undo.")
    definition = draft.definition
    for change in changes:
        definition = patches.revert(definition, change.patch)
    return Edited(definition, replaced=drafts.replaced_by(changes))


def _refuse_if_stale(workflow: Workflow, author: Author, patch: patches.Patch) -> None:
    if author.since >= workflow.revision:
        return
    unseen = workflow.changes.filter(revision__gt=author.since).exclude(tab=author.tab)
    theirs = {name for touched in unseen.values_list("touched", flat=True) for name in touched.split("\n")}
    if author.since < workflow.revision - drafts.KEPT_CHANGES or patches.overlap(patches.touched(patch), theirs):
        raise Conflict(STALE, patches.clashes(patch, theirs))
