"""Switching workflows on and off. Pages, the API and commands all come here."""

from automate.core.definition import TriggerDefinition
from automate.core.errors import InvalidInput
from automate.engine import catalog
from automate.models import User, Workflow
from automate.models.transactions import writing
from automate.workflows.versions import publish


def activate(workflow: Workflow, user: User | None = None) -> None:
    """Publish the draft and start taking events. Raises InvalidWorkflow if the draft has problems."""
    with writing():
        publish(workflow, user)
        _switch(workflow, active=True)


def deactivate(workflow: Workflow) -> None:
    """Stop taking events. Runs under way go on."""
    with writing():
        _switch(workflow, active=False)


def webhook_path(workflow: Workflow) -> str | None:
    """The workflow's address, if its draft or the version that is live has a webhook trigger."""
    live = [workflow.published.trigger] if workflow.active and workflow.published else []
    return f"/hooks/{workflow.webhook_token}" if any(map(is_webhook, [workflow.trigger, *live])) else None


def is_webhook(trigger: dict[str, object]) -> bool:
    try:
        return catalog.find_trigger(TriggerDefinition.model_validate(trigger)).kind == "webhook"
    except InvalidInput:
        return False


def _switch(workflow: Workflow, active: bool) -> None:
    workflow.active = active
    workflow.save(update_fields=["active"])
