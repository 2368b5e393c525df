"""What the menu of a workflow offers: duplicate, archive and bring back."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from automate.models import Workflow
from automate.triggers import activation, archive
from automate.web.responses import go_to
from automate.web.triggers.switching import switch_off_as_answered
from automate.workflows import creating


@require_POST
def duplicate(request: HttpRequest, slug: str) -> HttpResponse:
    copy = creating.duplicate(get_object_or_404(Workflow, slug=slug))
    messages.success(request, f"Made {copy.name}")
    return go_to(request, "workflows")


def put_away(request: HttpRequest, slug: str) -> HttpResponse:
    workflow = get_object_or_404(Workflow, slug=slug)
    if request.method != "POST":
        context = {"workflow": workflow, "unfinished": activation.unfinished(workflow)}
        return render(request, "workflows/archive.html", context)
    switch_off_as_answered(request, workflow, archive.archive)
    messages.success(request, f"Archived {workflow.name}")
    return go_to(request, "workflows")


@require_POST
def bring_back(request: HttpRequest, slug: str) -> HttpResponse:
    archive.bring_back(workflow := get_object_or_404(Workflow, slug=slug))
    messages.success(request, f"{workflow.name} is back. It stays off until you activate it.")
    return go_to(request, "workflows")
