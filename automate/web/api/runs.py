from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Body, Query, Router, Schema

from automate.core.errors import InvalidInput
from automate.engine import repair
from automate.engine.reports import describe_run, summarise_run
from automate.models import Run, RunStatus
from automate.web.api.lists import Window
from automate.web.api.workflows import find
from automate.workflows.running import start_run

router = Router(tags=["runs"])


class Start(Schema, extra="forbid"):
    payload: Any = None
    simulate: bool = False
    draft: bool = False


@router.post("/workflows/{slug}/runs")
def start_a_run(request: HttpRequest, slug: str, start: Body[Start] = Start()) -> dict[str, int]:  # noqa: B008
    """Start the published version, or the draft if asked or if there is none."""
    return {"id": start_run(find(slug), start.payload, start.simulate, start.draft)}


@router.get("/runs")
def list_runs(
    request: HttpRequest, window: Query[Window], workflow: str = "", status: str = "", q: str = ""
) -> dict[str, Any]:
    """Newest first. `q` searches trigger data."""
    if status and status not in RunStatus.values:
        raise InvalidInput(f"Unknown status '{status}'. Choose from: {', '.join(RunStatus.values)}.")
    filters = {"workflow__slug": workflow, "status": status, "event__payload__icontains": q}
    runs = Run.objects.filter(**{name: value for name, value in filters.items() if value})
    return window.of(runs.select_related("version", "event").defer("version__content"), summarise_run)


@router.get("/runs/{int:run_id}")
def get_run(request: HttpRequest, run_id: int) -> dict[str, Any]:
    return describe_run(get_object_or_404(Run, pk=run_id))


@router.post("/runs/{int:run_id}/retry")
def retry_run(request: HttpRequest, run_id: int) -> dict[str, Any]:
    """Go on from the failed steps, in the same run."""
    repair.retry(get_object_or_404(Run, pk=run_id))
    return get_run(request, run_id)


@router.post("/runs/{int:run_id}/cancel")
def cancel_run(request: HttpRequest, run_id: int) -> dict[str, Any]:
    """A call that has already left is still recorded."""
    if not repair.cancel([get_object_or_404(Run, pk=run_id).pk]):
        raise InvalidInput(f"Run {run_id} has already ended.")
    return get_run(request, run_id)
