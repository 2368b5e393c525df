from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import Field

from automate.core import jsontext
from automate.triggers import batches
from automate.triggers.polls import held_items, polling
from automate.web.api.finding import find_workflow
from automate.web.api.lists import Window
from automate.web.api.options import Options

router = Router(tags=["triggers"])


class Decision(Options):
    start: bool
    items: list[Annotated[int, Field(ge=0, lt=2**62)]] | None = Field(default=None, max_length=10_000)


@router.post("/workflows/{slug}/poll")
def poll(request: HttpRequest, slug: str) -> dict[str, Any]:
    """Check the source now, and answer when its new items are stored. If it cannot be read, `error` says why."""
    return polling.check_now(find_workflow(slug))._asdict()


@router.post("/workflows/{slug}/release")
def release(request: HttpRequest, slug: str) -> dict[str, Any]:
    """Release every batch that is collecting. For a workflow that does not collect, start the items that are held."""
    workflow = find_workflow(slug)
    if workflow.published and "batch" not in workflow.published.trigger:
        return {"runs": [], "items": held_items.let_through(workflow)}
    return {"runs": batches.release(workflow.batches.all())}


@router.get("/workflows/{slug}/held")
def list_held(request: HttpRequest, slug: str, window: Query[Window]) -> dict[str, Any]:
    """The items that polls held back, oldest first, each with the reason."""
    held = find_workflow(slug).held_items.all()
    return window.of(held, lambda item: {"id": item.pk, "reason": item.reason, "data": jsontext.loads(item.payload)})


@router.post("/workflows/{slug}/held")
def decide_held(request: HttpRequest, slug: str, decision: Decision) -> dict[str, Any]:
    """Start, or skip for good, the items that polls held back: those whose ids are in `items`, or all."""
    decide = held_items.let_through if decision.start else held_items.skip
    return {"items": decide(find_workflow(slug), only=decision.items)}
