"""Under a step that runs a workflow: what the chosen one takes, kept up to date as the choice changes."""

from typing import Any

from automate.core.values import as_text
from automate.models import Step, Workflow
from automate.web import live
from automate.workflows.calling import callee_to_suggest


def _chosen(key: str) -> str:
    slug, _, number = key.partition("/")
    config = Step.objects.values_list("config", flat=True).get(workflow__slug=slug, number=int(number))
    return as_text(config.get("workflow")).replace("\0", "")


def _revision(key: str) -> Any:
    return list(Workflow.objects.filter(slug=_chosen(key)).values_list("pk", "revision", "published", "active"))


def _content(key: str) -> dict[str, Any]:
    chosen = Workflow.objects.filter(slug=_chosen(key)).first()
    return {"chosen": chosen, "callee": chosen and callee_to_suggest(chosen)}


live.register("call", _revision, _content, "editor/panels/call.html")
