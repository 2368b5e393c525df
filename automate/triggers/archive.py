"""Putting a workflow away, and bringing it back. Nothing of it is deleted."""

from automate.models import Workflow, audit
from automate.models.transactions import writing
from automate.triggers import sampling
from automate.triggers.activation import deactivate


def archive(workflow: Workflow) -> None:
    """It is switched off, so runs under way go on and batches hold."""
    with writing():
        deactivate(workflow)
        sampling.stop_listening(workflow)
        _mark(workflow, archived=True)


def bring_back(workflow: Workflow) -> None:
    """It stays off until it is activated."""
    with writing():
        _mark(workflow, archived=False)


def _mark(workflow: Workflow, archived: bool) -> None:
    if Workflow.objects.filter(pk=workflow.pk).exclude(archived=archived).update(archived=archived):
        audit.record("archived" if archived else "brought back", workflow)
    workflow.archived = archived
